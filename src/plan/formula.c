#include "plan/plan.h"

#include <math.h>

enum {
    FORMULA_EVENTS_MAX = 16
};

/* Boxes, and lines for other CPUs, repeat a spelling; it is shown once. */
char *series_formula(const struct series *series)
{
    struct strings shown = {0};

    array_each (term, &series->terms) {
        char *text = text_copy(term->weight < 0 ? "- " : shown.count ? "+ " : "");
        const struct term *before = term == series->terms.at ? NULL : term - 1;

        if (fabs(term->weight) != 1)
            text_append(&text, "%g * ", fabs(term->weight));
        text_append(&text, "%s", term->counter->spelling);
        if (before && before->cpus != term->cpus && !series->shared && *text == '+')
            *text = '|';
        if (!before || before->counter->spelling != term->counter->spelling)
            strings_add_once(&shown, shown.count < FORMULA_EVENTS_MAX ? text : "...");
        free(text);
    }
    char *formula = strings_join(&shown, " ");
    strings_clear(&shown);
    return formula;
}
