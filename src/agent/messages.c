#include "agent/messages.h"

#include <string.h>

struct message {
    const char *text;
    char *place; /* "file:line", or NULL if it has none */
    size_t arrival;
};

struct messages {
    struct message *at;
    size_t count;
    size_t repeats;
};

/* strverscmp() puts line 9 before line 10. */
static int compare(const void *left, const void *right)
{
    const struct message *a = left;
    const struct message *b = right;
    int order = a->place && b->place ? strverscmp(a->place, b->place) : !a->place - !b->place;

    return order ?: (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static struct messages gather(const struct agent *agent, enum severity severity)
{
    const struct diags *lists[] = {&agent->config_diags, &agent->plan_diags};
    struct messages messages = {0};
    struct map seen = {0};

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        array_each (diag, lists[i]) {
            if (diag->severity != severity)
                continue;
            if (map_get_text(&seen, diag->text)) {
                messages.repeats++;
                continue;
            }
            struct message message = {.text = diag->text, .arrival = messages.count};
            map_put_text(&seen, diag->text, diag->text);
            array_add(&messages, message);
        }
    map_clear(&seen);
    return messages;
}

struct strings messages_of(const struct agent *agent, enum severity severity)
{
    struct messages messages = gather(agent, severity);
    struct strings texts = {0};

    array_each (message, &messages) {
        const char *end = strstr(message->text, ": ");

        if (end)
            message->place = text_format("%.*s", (int)(end - message->text), message->text);
    }
    if (messages.count)
        qsort(messages.at, messages.count, sizeof(*messages.at), compare);
    array_each (message, &messages) {
        strings_add(&texts, message->text);
        free(message->place);
    }
    free(messages.at);
    return texts;
}

size_t messages_error_count(const struct agent *agent)
{
    struct messages messages = gather(agent, SEVERITY_ERROR);

    free(messages.at);
    return agent->config_diags.errors + agent->plan_diags.errors - messages.repeats;
}
