/* Runs one Check suite, and prints a PASS or FAIL line for each test. */
#include "tests/unit/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Check's log names the test, which its results do not: "file:line:P:case:test:n: message". */
static void print_passes(const char *suite, const char *log_path)
{
    FILE *log = fopen(log_path, "re");
    char line[1024];
    char name[256];
    char last[256] = "";

    while (log && fgets(line, sizeof(line), log)) {
        if (sscanf(line, "%*[^:]:%*[^:]:P:%*[^:]:%255[^:]", name) == 1 && strcmp(name, last) != 0) {
            printf("PASS: %s: %s\n", suite, name);
            memcpy(last, name, sizeof(last));
        }
    }
    if (log)
        fclose(log);
}

int main(int argc, char **argv)
{
    const char *slash = argc ? strrchr(argv[0], '/') : NULL;
    const char *suite = slash ? slash + 1 : "test";
    FILE *log = tmpfile();
    char log_path[64];

    if (!log)
        return EXIT_FAILURE;
    setenv("CK_DEFAULT_TIMEOUT", "120", 0);
    snprintf(log_path, sizeof(log_path), "/proc/self/fd/%d", fileno(log));
    SRunner *runner = srunner_create(test_suite());
    srunner_set_log(runner, log_path);
    srunner_run_all(runner, CK_SILENT);
    print_passes(suite, log_path);

    int failed = srunner_ntests_failed(runner);
    TestResult **failures = srunner_failures(runner);
    for (int i = 0; i < failed; i++)
        printf("FAIL: %s: %s:%d: %s\n", suite, tr_lfile(failures[i]), tr_lno(failures[i]),
               tr_msg(failures[i]));
    free(failures);
    srunner_free(runner);
    fclose(log);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
