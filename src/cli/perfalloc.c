/* perfalloc: has the perfevent agent leave the hardware counters alone, while a command runs. */
#include "agent/claim.h"
#include "base/alloc.h"
#include "base/text.h"
#include "pmda/paths.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* As the shell gives them. */
enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNALLED = 128,
};

static const char usage[] =
    "Usage: perfalloc [OPTION]... [COMMAND [ARGUMENT]...]\n"
    "Reserve the hardware performance counters: the perfevent agent stops using them\n"
    "while COMMAND runs, or, without one, until perfalloc is killed.\n"
    "\n"
    "  -c, --cpus LIST    reserve only these CPUs, such as 0-3,8\n"
    "  -D, --foreground   stay in the foreground (the default)\n"
    "  -d, --background   go into the background once the counters are reserved\n"
    "  -f, --file FILE    the agent's lock file\n"
    "                     (default: $PCP_PMDAS_DIR/perfevent/perflock)\n"
    "  -h, --help         show this help\n"
    "  -v, --version      show the version\n"
    "\n"
    "The exit status is COMMAND's, or 1 if the counters cannot be reserved.\n";

static const struct option long_options[] = {
    {"cpus", required_argument, NULL, 'c'},
    {"foreground", no_argument, NULL, 'D'},
    {"background", no_argument, NULL, 'd'},
    {"file", required_argument, NULL, 'f'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

/* Those that mean something to a command. With no command, the first three end the reservation. */
static const int passed_signals[] = {SIGHUP,  SIGINT,  SIGTERM, SIGQUIT, SIGUSR1,
                                     SIGUSR2, SIGALRM, SIGXCPU, SIGCONT, SIGWINCH};
enum {
    ENDING_SIGNALS = 3
};

struct options {
    const char *lock_path;
    struct cpuset cpus;
    bool background;
    char **command; /* NULL if there is none */
};

static void parse_options(int argc, char **argv, struct options *options)
{
    for (int option; (option = getopt_long(argc, argv, "+c:Ddf:hv", long_options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            if (cpuset_parse(&options->cpus, optarg) < 0 || !options->cpus.count)
                errx(EXIT_FAILURE, "'%s' is not a list of CPUs, such as 0-3,8", optarg);
            break;
        case 'D':
        case 'd':
            options->background = option == 'd';
            break;
        case 'f':
            options->lock_path = optarg;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        case 'v':
            puts("perfalloc " PERFEVENT_VERSION);
            exit(EXIT_SUCCESS);
        default:
            errx(EXIT_FAILURE, "try 'perfalloc --help'");
        }
    }
    options->command = optind < argc ? argv + optind : NULL;
}

/*
 * A lock does not pass to a child, so the child reserves, while the parent waits to hear of it.
 * Returns, in the child, the descriptor for detach().
 */
static int fork_to_background(void)
{
    int ends[2];
    char reserved;
    pid_t pid = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();

    if (pid < 0)
        err(EXIT_FAILURE, "cannot go into the background");
    close(ends[pid == 0 ? 0 : 1]);
    if (pid > 0)
        _exit(read(ends[0], &reserved, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
    return ends[1];
}

/* A command keeps the standard streams. Otherwise nobody must be left waiting for them to close. */
static void detach(int parent, bool keep_streams)
{
    int null = keep_streams ? -1 : open("/dev/null", O_RDWR | O_CLOEXEC);

    setsid();
    if (write(parent, "", 1) != 1)
        exit(EXIT_FAILURE);
    close(parent);
    for (int fd = STDIN_FILENO; null > STDERR_FILENO && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if (null > STDERR_FILENO)
        close(null);
}

static int take_signals(bool has_command, sigset_t *before)
{
    struct sigaction hangup;
    sigset_t signals;

    sigemptyset(&signals);
    for (size_t i = 0; i < (has_command ? COUNT_OF(passed_signals) : ENDING_SIGNALS); i++)
        sigaddset(&signals, passed_signals[i]);
    if (has_command)
        sigaddset(&signals, SIGCHLD);
    /* A blocked signal is queued even if it is ignored, which would defeat nohup. */
    if (!has_command && sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
        sigdelset(&signals, SIGHUP);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, before);

    int fd = signalfd(-1, &signals, SFD_CLOEXEC);
    if (fd < 0)
        err(EXIT_FAILURE, "cannot take signals");
    return fd;
}

static pid_t start_command(char **command, const sigset_t *mask)
{
    pid_t parent = getpid();
    pid_t pid = fork();

    if (pid < 0)
        err(EXIT_CANNOT_RUN, "cannot run %s", command[0]);
    if (pid > 0)
        return pid;

    /* The reservation ends with perfalloc, and the command must not measure on without it. */
    prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(command[0], command);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    warn("cannot run %s", command[0]);
    _exit(status);
}

/* True if the reservation is over, with the command's wait status in *status. */
static bool take_signal(int signals, pid_t command, int *status)
{
    struct signalfd_siginfo info;

    if (read(signals, &info, sizeof(info)) != sizeof(info))
        return false;
    if (!command)
        return true;
    if (info.ssi_signo == SIGCHLD)
        return waitpid(command, status, WNOHANG) == command;
    /* The terminal sends its keys' signals to the command as well. */
    if (info.ssi_code != SI_KERNEL || (info.ssi_signo != SIGINT && info.ssi_signo != SIGQUIT))
        kill(command, (int)info.ssi_signo);
    return false;
}

/* Returns the command's wait status, or 0 without a command. */
static int hold(struct claim *claim, int signals, pid_t command)
{
    int status = 0;

    for (;;) {
        struct pollfd fds[] = {{.fd = signals, .events = POLLIN},
                               {.fd = claim->socket, .events = POLLIN}};

        poll(fds, COUNT_OF(fds), claim_timeout_ms(claim));
        if (fds[0].revents && take_signal(signals, command, &status))
            return status;

        char *refusal = claim_keep(claim);
        if (refusal)
            warnx("the agent has restarted and taken the counters back: %s", refusal);
        free(refusal);
        if (claim->refused && !command)
            return W_EXITCODE(EXIT_FAILURE, 0);
    }
}

/* Ends as the command did, but leaves no core file of its own. */
static int pass_on(int status)
{
    sigset_t none;

    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    prctl(PR_SET_DUMPABLE, 0UL);
    signal(WTERMSIG(status), SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(WTERMSIG(status));
    return EXIT_SIGNALLED + WTERMSIG(status);
}

/* Returns a wait status. */
static int run(const struct options *options, struct claim *claim)
{
    int parent = options->background ? fork_to_background() : -1;
    char *refusal = claim_acquire(claim);
    sigset_t mask;

    if (refusal) {
        warnx("cannot reserve the counters: %s", refusal);
        free(refusal);
        return W_EXITCODE(EXIT_FAILURE, 0);
    }
    int signals = take_signals(options->command, &mask);
    if (parent >= 0)
        detach(parent, options->command);
    return hold(claim, signals, options->command ? start_command(options->command, &mask) : 0);
}

int main(int argc, char **argv)
{
    struct options options = {0};

    parse_options(argc, argv, &options);
    char *lock_path = options.lock_path ? text_copy(options.lock_path) : paths_lock();
    struct claim claim = {
        .lock_path = lock_path,
        .lock_needed = options.lock_path,
        .cpus = &options.cpus,
    };
    int status = run(&options, &claim);

    claim_release(&claim);
    cpuset_clear(&options.cpus);
    free(lock_path);
    return pass_on(status);
}
