#include "pmda/daemon.h"

#include "agent/service.h"
#include "kernel/trust.h"
#include "pmda/install/domain.h"
#include "pmda/paths.h"
#include "pmda/server.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pwd.h>
#include <string.h>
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

/*
 * PCP moves the old log aside, which root must not do to a device such as /dev/null, nor in a
 * sticky directory, where anyone could take the name once it is free.
 */
static bool root_opens_log(const char *path)
{
    char *copy = text_copy(path);
    struct stat info;
    bool safe = (lstat(path, &info) < 0 || S_ISREG(info.st_mode)) && is_roots_alone(path) &&
                trust_path(dirname(copy));

    free(copy);
    return safe;
}

/*
 * The log's bare name, if it is in the working directory and only root may write there; or NULL.
 * That is where pmcd starts its agents. In PCP 6.3 the directory is root's but its parent is not.
 */
static const char *name_in_roots_directory(const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char *copy = text_copy(path);
    struct stat here;
    struct stat info;
    bool safe = geteuid() == 0 && stat(".", &here) == 0 && here.st_uid == 0 &&
                !(here.st_mode & (S_IWGRP | S_IWOTH)) && stat(dirname(copy), &info) == 0 &&
                info.st_dev == here.st_dev && info.st_ino == here.st_ino &&
                (lstat(name, &info) < 0 || S_ISREG(info.st_mode));

    free(copy);
    return safe ? name : NULL;
}

/* Makes a new file in place of a regular one, in a directory that no planted link leads to. */
static int replace_log(const char *path, int flags)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char *copy = text_copy(path);
    int directory = trust_open(dirname(copy), O_PATH | O_DIRECTORY, 0);
    struct stat info;

    free(copy);
    if (directory < 0)
        return directory;
    if (fstatat(directory, name, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(info.st_mode))
        unlinkat(directory, name, 0);
    int fd = openat(directory, name, flags | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        fd = -errno;
    close(directory);
    return fd;
}

/*
 * In place of PCP's way, which removes whatever is at the path and follows a link that it cannot
 * remove. With no capabilities, root could still do that to all of root's files.
 */
static void open_log_as_root(const char *path)
{
    int flags = O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK;
    int fd = trust_path(path) ? trust_open(path, flags, 0) : replace_log(path, flags);

    if (fd < 0) {
        fprintf(stderr, PROGRAM ": cannot open the log %s: %s; name another with -l\n", path,
                strerror(-fd));
        return;
    }
    dup2(fd, STDERR_FILENO);
    close(fd);
}

/* Gives up privilege, and opens the log on whichever side of that is safe. */
static struct service *open_service(pmdaInterface *dispatch, const struct service_options *options)
{
    const char *path = dispatch->version.seven.ext->e_logfile;
    const char *name = name_in_roots_directory(path);
    bool early = name || root_opens_log(path);
    struct diags diags = {0};

    if (name)
        dispatch->version.seven.ext->e_logfile = name;
    if (early)
        pmdaOpenLog(dispatch);
    struct service *service = service_open(options, &diags);
    /* After a failure this may still be root, and stderr reaches pmcd's log. */
    if (service && !early && geteuid() == 0 && strcmp(path, "-") != 0)
        open_log_as_root(path);
    else if (service && !early)
        pmdaOpenLog(dispatch);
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
