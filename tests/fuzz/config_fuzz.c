/* A configuration, through to its plan. What follows a line "%%" is every file that it includes. */
#include "tests/fuzz/fuzz.h"

#define DIVIDER "\n%%\n"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    char *divider = strstr(text, DIVIDER);
    size_t included = divider ? (size_t)(divider - text) + strlen(DIVIDER) : size;
    struct diags diags = {0};

    if (divider)
        *divider = '\0';
    fuzz_serve(text + included, size - included);

    struct config *config = config_parse("/nonexistent/fuzz.conf", text, &diags);
    require(config || diags.errors);
    if (config)
        fuzz_plan(config, fuzz_machine(text), &diags);
    fuzz_serve(NULL, 0);
    config_free(config);
    diags_clear(&diags);
    free(text);
    return 0;
}
