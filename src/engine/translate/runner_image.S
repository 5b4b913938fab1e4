// The runner's executable, as bytes in xstat. The Makefile defines RUNNER as its path.
#include <cet.h>

    .section .rodata.runner, "a"
    .globl runner_image, runner_image_end
    .hidden runner_image, runner_image_end
runner_image:
    .incbin RUNNER
runner_image_end:

    .section .note.GNU-stack, "", @progbits
