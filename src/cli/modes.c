#include "cli/modes.h"

#include <unistd.h>

#include "cli/jobs.h"
#include "report/text.h"

struct subject mode_subject(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    const struct output *output = &invocation->output;
    return (struct subject){
        .job = jobs_only(options),
        .command = {.stdout_fd = output->is_stdout ? STDERR_FILENO : -1, // the rows alone are on stdout
                    .stderr_fd = -1,
                    .program_fd = -1},
        .repeats = options_repeat(options),
        .describes_machine = output->report.layout->needs_machine,
    };
}

void mode_write_remarks(const struct invocation *invocation, const string_vec *notes)
{
    if (!notes->count || !output_allows_remarks(&invocation->output, invocation->error.cause[0]))
        return;
    const struct report remarks = output_stderr();
    text_write_notes(&remarks, notes);
}
