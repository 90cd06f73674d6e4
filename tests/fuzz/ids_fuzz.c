/* The id record. Whatever is read from it must be written back in a form that reads the same. */
#include "tests/fuzz/fuzz.h"

#include "pmda/ids.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ids ids = {0};
    struct ids again = {0};

    ids_parse(&ids, (const char *)data, size);

    char *text = ids_format(&ids);
    require(ids_parse(&again, text, strlen(text)) == IDS_SOUND);
    require(again.all.count == ids.all.count);
    array_each (id, &ids.all) {
        const struct id *same = again.all.at[(*id)->index];

        require(same->number == (*id)->number && strcmp(same->name, (*id)->name) == 0);
        require(same->kind == (*id)->kind && shape_equal(same->shape, (*id)->shape));
    }
    free(text);
    ids_clear(&again);
    ids_clear(&ids);
    return 0;
}
