/* Runs a target once on each file, with no need of libFuzzer. */
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv)
{
    static uint8_t input[1 << 20];

    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "re");

        require(file);
        size_t size = fread(input, 1, sizeof(input), file);
        fclose(file);
        /* A copy of the exact size lets AddressSanitizer see a read past the end. */
        uint8_t *data = alloc_copy(input, size, 1);
        puts(argv[i]);
        fflush(stdout);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
