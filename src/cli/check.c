#include "cli/check.h"

#include "agent/messages.h"
#include "cli/common.h"
#include "cli/standin.h"
#include "kernel/direct.h"
#include "kernel/privilege.h"
#include "pmda/exports.h"
#include "pmda/paths.h"

int command_check(const struct command_options *options)
{
    struct sysfs *sysfs = cli_open_machine(options);

    if (!sysfs)
        return EXIT_USAGE;

    char *record_path = options->user ? paths_ids() : NULL;
    struct record record = {.path = record_path};
    if (record_path)
        standin_read_record(&record, options->user);

    struct kernel *kernel = direct_kernel_new();
    struct check check = {.trial.why_not = trial_obstacle(kernel, sysfs)};
    struct agent *agent = agent_new(&(struct agent_options){
        .config_path = options->config_path,
        .sysfs = sysfs,
        .kernel = check.trial.why_not ? NULL : kernel,
        .plan = {.compatible_names = options->compatible_names,
                 .file_limit = check.trial.why_not ? 0 : privilege_raise_file_limit(),
                 .vet = exports_vet,
                 .context = &record},
    });

    if (record.problem)
        diag_note(&agent->plan_diags, (struct place){0}, "%s", record.problem);
    /* A file that -c names may be a draft, which is not yet where the agent will read it. */
    enum severity severity = options->config_given ? SEVERITY_NOTE : SEVERITY_ERROR;
    if (options->user) {
        standin_vet_files(agent->config, options->user, severity, &agent->config_diags);
        standin_vet_accounts(options->user, agent->plan->reservation_group, severity,
                             &agent->config_diags);
    }

    if (!check.trial.why_not && !agent->plan->system.counters.count)
        check.trial.why_not = text_copy("there is nothing to count system-wide");
    if (!check.trial.why_not)
        trial_run(&check.trial, agent);
    check.agent = agent;
    check.errors = messages_error_count(agent);
    (options->json ? check_print_json : check_print_text)(&check);
    /* Closing many tracepoints takes seconds, which the reader need not wait for. */
    fflush(stdout);

    int status = check.errors || check.trial.failures ? EXIT_FAILURE : EXIT_SUCCESS;
    trial_clear(&check.trial);
    agent_free(agent);
    direct_kernel_free(kernel);
    record_clear(&record);
    free(record_path);
    sysfs_free(sysfs);
    return status;
}
