#include "pmda/daemon.h"

#include "agent/service.h"
#include "kernel/trust.h"
#include "pmda/install/domain.h"
#include "pmda/log.h"
#include "pmda/paths.h"
#include "pmda/server.h"

#include <libgen.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRAM "pmdaperfevent"

static void set_transport(pmdaExt *ext, const struct daemon_options *options)
{
    static const pmdaIoType types[] = {
        [TRANSPORT_PIPE] = pmdaPipe,
        [TRANSPORT_INET] = pmdaInet,
        [TRANSPORT_IPV6] = pmdaIPv6,
        [TRANSPORT_UNIX] = pmdaUnix,
    };
    uint64_t port;

    ext->e_io = types[options->transport];
    if (options->address && ext->e_io != pmdaUnix && text_to_u64(options->address, &port))
        ext->e_port = (int)port;
    else
        ext->e_sockname = options->address;
}

/* Root acts on a path only if nobody else could have replaced any part of it. */
static bool is_roots_alone(const char *path)
{
    return geteuid() == 0 && trust_path(path);
}

/* PCP ships the record's directory writable by its user. Makes it so where only root could. */
static void prepare_record_directory(const char *record_path, const char *user)
{
    char *copy = text_copy(record_path);
    const char *directory = dirname(copy);
    const struct passwd *account = is_roots_alone(directory) ? getpwnam(user) : NULL;
    struct stat info;

    if (account && account->pw_uid != 0) {
        mkdir(directory, 0755);
        if (stat(directory, &info) == 0 && S_ISDIR(info.st_mode) &&
            chown(directory, 0, account->pw_gid) == 0)
            chmod(directory, (info.st_mode & ALLPERMS) | S_IRWXG);
    }
    free(copy);
}

/* With no lock file, perfalloc would take it that no agent is running. */
static void prepare_lock_directory(const char *lock_path)
{
    char *copy = text_copy(lock_path);
    const char *directory = dirname(copy);

    if (is_roots_alone(directory) && mkdir(directory, 0755) == 0)
        chmod(directory, 0755);
    free(copy);
}

/* Gives up privilege, and opens the log on whichever side of that is safe. */
static struct service *open_service(pmdaInterface *dispatch, const struct service_options *options)
{
    bool has_log = log_open_privileged(dispatch);
    struct diags diags = {0};
    struct service *service = service_open(options, &diags);

    /* After a failure this may still be root, and stderr reaches pmcd's log. */
    if (service && !has_log)
        log_open_unprivileged(dispatch);
    array_each (diag, &diags)
        fprintf(stderr, PROGRAM ": %s\n", diag->text);
    diags_clear(&diags);
    return service;
}

static int serve(void *dispatch)
{
    return __pmdaMainPDU(dispatch);
}

static int connect_and_serve(pmdaInterface *dispatch, struct service *service,
                             struct record *record)
{
    /* pmcd allows the handshake less time than a reply, so it comes before the planning. */
    pmdaConnect(dispatch);
    if (dispatch->status != 0) {
        fprintf(stderr, PROGRAM ": no handshake with pmcd; see --help to run without it\n");
        return EXIT_FAILURE;
    }
    record_load(record);
    service_start(service);

    struct server *server = server_new(dispatch, &(struct server_options){
                                                     .agent = service_agent(service),
                                                     .cgroups = service_cgroups(service),
                                                     .reservations = service_reservations(service),
                                                     .problems = service_problems(service),
                                                     .record = record,
                                                     .report = service_report(service),
                                                 });
    int status = service_run(service, __pmdaInFd(dispatch), serve, dispatch);
    server_free(server);
    return status;
}

/* A reload is the remedy for a record that could not be read, so each plan tries it again. */
static char *vet(void *context, const struct series *series, bool in_cgroup)
{
    struct record *record = context;

    if (record->blind)
        record_load(record);
    return exports_vet(record, series, in_cgroup);
}

const char *daemon_user(const struct daemon_options *options)
{
    char *user;

    pmGetUsername(&user);
    return options->user ? options->user : user;
}

int daemon_run(const struct daemon_options *options)
{
    /* libpcp_pmda has no call that ends an interface, so it lives as long as the process. */
    static pmdaInterface dispatch;

    pmSetProgname(PROGRAM);
    if (options->debug && pmSetDebug(options->debug) < 0) {
        fprintf(stderr, PROGRAM ": unknown debug option in '%s'; pmdbg -l lists them\n",
                options->debug);
        return EXIT_FAILURE;
    }

    char *log_path = options->log_path ? text_copy(options->log_path) : paths_log();
    char *lock_path = paths_lock();
    char *record_path = paths_ids();
    struct record record = {.path = record_path};
    struct service_options service_options = {
        .config_path = options->config_path,
        .lock_path = lock_path,
        .user = daemon_user(options),
        .plan = {.compatible_names = options->compatible_names, .vet = vet, .context = &record},
    };

    pmdaDaemon(&dispatch, PMDA_INTERFACE_7, PROGRAM, options->domain ? options->domain : PERFEVENT,
               log_path, NULL);
    set_transport(alloc_check(dispatch.version.seven.ext), options);
    prepare_record_directory(record_path, service_options.user);
    prepare_lock_directory(lock_path);

    struct service *service = open_service(&dispatch, &service_options);
    int status = service ? connect_and_serve(&dispatch, service, &record) : EXIT_FAILURE;
    service_close(service);
    record_clear(&record);
    free(record_path);
    free(lock_path);
    free(log_path);
    return status;
}
