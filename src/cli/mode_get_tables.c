// --get-tables: the only mode that uses the network.
#include "cli/modes.h"
#include "event/tables.h"
#include "fetch/makers.h"
#include "report/escape.h"

enum { USUAL_TIMEOUT_MS = 10 * 60 * 1000 };

static void write_receipts(FILE *out, struct arena *arena, const receipt_vec *receipts, const char *folder)
{
    fprintf(out, "Installed in %s:\n", escape_terminal(arena, folder));
    vec_each (receipt, receipts)
        fprintf(out, "  %s/: %zu files of %s, under the licence %s\n    from %s\n", receipt->folder,
                receipt->files, receipt->title, receipt->licence, escape_terminal(arena, receipt->origin));
}

bool mode_get_tables(struct invocation *invocation)
{
    const struct options *options = invocation->options;
    struct error *error = &invocation->error;
    struct machine *machine = machine_new(options->arena, options->sysroot);
    const char *folder = tables_user_folder(options->arena);
    if (!folder) {
        error_set(error, "there is no data folder to install into");
        return remedy(error, "set HOME or XDG_DATA_HOME");
    }
    const struct order order = {.source = options->words[0],
                                .timeout_ms = options->timeout_ms ? options->timeout_ms : USUAL_TIMEOUT_MS};
    struct delivery delivery = {0};
    receipt_vec receipts = {0};
    if (!makers_collect(machine, order, &delivery, &receipts, error) ||
        !install_delivery(machine, &delivery, folder, error))
        return false;
    if (options->quiet)
        return true;
    if (!output_begin(&invocation->output, error))
        return false;
    write_receipts(invocation->output.report.out, options->arena, &receipts, folder);
    return output_flush(&invocation->output, error);
}
