// --report: a stored result, shown again.
#include "cli/modes.h"
#include "result/stored.h"

bool mode_report(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct result result;
    return stored_load(options->arena, options->words[0], &result, &invocation->error) &&
           output_result(&invocation->output, &result, &invocation->error);
}
