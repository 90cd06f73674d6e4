/* The command line of pmdaperfevent: the agent, and the commands that need no pmcd. */
#include "base/alloc.h"
#include "base/text.h"
#include "cli/commands.h"
#include "pmda/daemon.h"
#include "pmda/paths.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2,
    DOMAIN_MAX = 510,
    PORT_MAX = 65535,
};

enum {
    OPTION_LIST = 256,
    OPTION_CHECK,
    OPTION_CAPTURE,
    OPTION_MACHINE,
    OPTION_JSON,
};

struct arguments {
    int command; /* the option that chose it, or 0 for the agent */
    bool has_transport;
    struct command_options options;
    struct daemon_options daemon;
};

static const struct option long_options[] = {
    {"config", required_argument, NULL, 'c'},
    {"compatible", no_argument, NULL, 'C'},
    {"list", no_argument, NULL, OPTION_LIST},
    {"check", no_argument, NULL, OPTION_CHECK},
    {"capture", no_argument, NULL, OPTION_CAPTURE},
    {"machine", required_argument, NULL, OPTION_MACHINE},
    {"json", no_argument, NULL, OPTION_JSON},
    {"debug", required_argument, NULL, 'D'},
    {"domain", required_argument, NULL, 'd'},
    {"log", required_argument, NULL, 'l'},
    {"username", required_argument, NULL, 'U'},
    {"pipe", no_argument, NULL, 'p'},
    {"inet", required_argument, NULL, 'i'},
    {"ipv6", required_argument, NULL, '6'},
    {"unix", required_argument, NULL, 'u'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static const char usage[] =
    "Usage: pmdaperfevent --list [PATTERN] | --check | --capture [OPTION]...\n"
    "       pmdaperfevent [OPTION]...        (as pmcd starts it)\n"
    "Hardware and kernel event counters for Performance Co-Pilot.\n"
    "\n"
    "Without pmcd:\n"
    "      --list [PATTERN]  show this machine's PMUs, section names, sets and events\n"
    "      --check           show what the configuration counts here, and what not\n"
    "      --capture         describe this machine in one text file\n"
    "      --machine FILE    use a captured machine in place of this one\n"
    "      --json            print JSON\n"
    "\n"
    "Either way:\n"
    "  -c, --config FILE     instead of $PCP_PMDAS_DIR/perfevent/perfevent.conf\n"
    "  -C, --compatible      in metric names, keep dashes and write ':' as '-'\n"
    "  -U, --username USER   the user that the agent runs as (default $PCP_USER)\n"
    "  -h, --help            show this text\n"
    "  -V, --version         show the version\n"
    "\n"
    "As an agent:\n"
    "  -d, --domain NUMBER   the PCP domain (default 127)\n"
    "  -l, --log FILE        instead of $PCP_LOG_DIR/pmcd/perfevent.log\n"
    "  -D, --debug LIST      PCP's debug options\n"
    "  -p, --pipe            talk to pmcd on standard input and output (default)\n"
    "  -i, --inet PORT       wait for pmcd on an IPv4 port\n"
    "  -6, --ipv6 PORT       wait for pmcd on an IPv6 port\n"
    "  -u, --unix FILE       wait for pmcd on a Unix socket\n"
    "\n"
    "See pmdaperfevent(1) and perfevent.conf(5).\n";

static bool PRINTF_LIKE(1, 2) refuse(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fputs("pmdaperfevent: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    return false;
}

static bool set_command(struct arguments *arguments, int command)
{
    if (arguments->command && arguments->command != command)
        return refuse("give only one of --list, --check and --capture");
    arguments->command = command;
    return true;
}

static bool set_domain(struct arguments *arguments, const char *text)
{
    uint64_t domain;

    if (!text_to_u64(text, &domain) || domain < 1 || domain > DOMAIN_MAX)
        return refuse("the domain must be a number from 1 to %d, not '%s'", DOMAIN_MAX, text);
    arguments->daemon.domain = (int)domain;
    return true;
}

static bool set_transport(struct arguments *arguments, enum transport transport, char *address)
{
    bool has_port = transport == TRANSPORT_INET || transport == TRANSPORT_IPV6;
    uint64_t port;

    if (arguments->has_transport && arguments->daemon.transport != transport)
        return refuse("give only one of -p, -i, -6 and -u");
    if (has_port && text_to_u64(address, &port) && (port < 1 || port > PORT_MAX))
        return refuse("the port must be from 1 to %d, not '%s'", PORT_MAX, address);
    arguments->has_transport = true;
    arguments->daemon.transport = transport;
    arguments->daemon.address = address;
    return true;
}

static bool take_option(struct arguments *arguments, int option)
{
    switch (option) {
    case 'h':
    case 'V':
        arguments->command = option;
        return true;
    case OPTION_LIST:
    case OPTION_CHECK:
    case OPTION_CAPTURE:
        return set_command(arguments, option);
    case OPTION_MACHINE:
        arguments->options.machine_path = optarg;
        return true;
    case OPTION_JSON:
        arguments->options.json = true;
        return true;
    case 'c':
        arguments->options.config_path = optarg;
        arguments->options.config_given = true;
        return *optarg || refuse("-c needs the name of a file");
    case 'C':
        arguments->options.compatible_names = arguments->daemon.compatible_names = true;
        return true;
    case 'D':
        arguments->daemon.debug = optarg;
        return true;
    case 'd':
        return set_domain(arguments, optarg);
    case 'l':
        arguments->daemon.log_path = optarg;
        return true;
    case 'U':
        arguments->daemon.user = optarg;
        return true;
    case 'p':
        return set_transport(arguments, TRANSPORT_PIPE, NULL);
    case 'i':
        return set_transport(arguments, TRANSPORT_INET, optarg);
    case '6':
        return set_transport(arguments, TRANSPORT_IPV6, optarg);
    case 'u':
        return set_transport(arguments, TRANSPORT_UNIX, optarg);
    default:
        return false;
    }
}

static bool parse(struct arguments *arguments, int argc, char **argv)
{
    int option;

    while ((option = getopt_long(argc, argv, "6:Cc:D:d:hi:l:pU:u:V", long_options, NULL)) != -1) {
        if (!take_option(arguments, option))
            return false;
        if (option == 'h' || option == 'V')
            return true;
    }
    if (arguments->command == OPTION_LIST && optind < argc)
        arguments->options.pattern = argv[optind++];
    if (optind < argc)
        return refuse("unexpected argument '%s'; a configuration is given with -c", argv[optind]);
    if ((arguments->options.machine_path || arguments->options.json) && !arguments->command)
        return refuse("--machine and --json go with --list, --check or --capture");
    if (!arguments->command && arguments->daemon.transport == TRANSPORT_PIPE &&
        isatty(STDOUT_FILENO))
        return refuse("pmcd starts the agent; from a terminal, use --list or --check");
    return true;
}

/* Links are kept, so that the agent follows one that is later pointed elsewhere. */
static char *make_absolute(const char *path)
{
    char *directory = *path == '/' ? NULL : getcwd(NULL, 0);
    char *absolute = directory ? text_format("%s/%s", directory, path) : text_copy(path);

    free(directory);
    return absolute;
}

static int run(const struct arguments *arguments)
{
    switch (arguments->command) {
    case OPTION_LIST:
        return command_list(&arguments->options);
    case OPTION_CHECK:
        return command_check(&arguments->options);
    case OPTION_CAPTURE:
        return command_capture(&arguments->options);
    case 'h':
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    case 'V':
        puts("pmdaperfevent " PERFEVENT_VERSION);
        return EXIT_SUCCESS;
    default:
        return daemon_run(&arguments->daemon);
    }
}

int main(int argc, char **argv)
{
    struct arguments arguments = {0};
    char *config_path = NULL;

    if (!parse(&arguments, argc, argv)) {
        fputs("Try 'pmdaperfevent --help'.\n", stderr);
        return EXIT_USAGE;
    }
    if (arguments.options.config_given)
        config_path = make_absolute(arguments.options.config_path);
    else if (!arguments.command || arguments.command == OPTION_LIST ||
             arguments.command == OPTION_CHECK)
        arguments.options.config_path = config_path = paths_config();
    arguments.daemon.config_path = config_path;
    if (arguments.command == OPTION_CHECK && !arguments.options.machine_path)
        arguments.options.user = daemon_user(&arguments.daemon);

    int status = run(&arguments);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        refuse("cannot write the output: %s", strerror(errno));
        status = EXIT_FAILURE;
    }
    free(config_path);
    return status;
}
