#include "event/filter.h"

#include <errno.h>
#include <string.h>

static const struct {
    const char *word; /* libpfm's */
    char letter;      /* perf's */
    uint32_t bit;
} modifiers[] = {
    {"u", 'u', EXCLUDE_USER},  {"k", 'k', EXCLUDE_KERNEL}, {"h", 'h', EXCLUDE_HV},
    {"mh", 'H', EXCLUDE_HOST}, {"mg", 'G', EXCLUDE_GUEST},
};

static const char *const sampling_words[] = {"precise", "hw_smpl"};
/* These do not change what is counted. The agent pins nothing and takes no samples. */
static const char *const idle_words[] = {"pinned", "excl", "period", "freq"};

int filter_refuse_sampling(struct query *query, const char *what)
{
    return query_fail(query, -EINVAL, "'%s' is for sampling, and this agent counts; leave it out",
                      what);
}

/* Returns 0, -ENOENT if the word is none of libpfm's, or -EINVAL for a wrong value. */
static int take_word(const char *word, struct filter *filter)
{
    size_t length = strcspn(word, "=");
    const char *value = word[length] ? word + length + 1 : "1";
    uint64_t cpu;

    if (query_word_is(word, length, "cpu")) {
        if (!word[length] || !text_to_u64(value, &cpu) || cpu >= CPU_LIMIT)
            return -EINVAL;
        filter->cpu = (int)cpu;
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(idle_words); i++)
        if (query_word_is(word, length, idle_words[i]))
            return 0;
    for (size_t i = 0; i < COUNT_OF(modifiers); i++) {
        uint32_t bit = modifiers[i].bit;

        if (!query_word_is(word, length, modifiers[i].word))
            continue;
        if (strlen(value) != 1 || !strchr("01yYnNtTfF", *value))
            return -EINVAL;
        /* libpfm ignores the value of mg and mh. */
        uint32_t wanted = strchr("1yYtT", *value) || (bit & FILTER_SIDES) ? bit : 0;
        if ((filter->named & bit) && (filter->wanted & bit) != wanted)
            return -EINVAL;
        filter->named |= bit;
        filter->wanted |= wanted;
        return 0;
    }
    return -ENOENT;
}

static int take_letters(struct query *query, const char *text, struct filter *filter)
{
    if (text[strspn(text, "ukhHGIpPS")])
        return query_fail(query, -EINVAL,
                          "no modifier '%s' on this event; there are u (user), k (kernel), "
                          "h (hypervisor), G or mg (guest) and H or mh (host)",
                          text);
    if (strpbrk(text, "pPS"))
        return filter_refuse_sampling(query, text);
    if (strchr(text, 'I'))
        filter->named |= EXCLUDE_IDLE;
    for (size_t i = 0; i < COUNT_OF(modifiers); i++) {
        if (strchr(text, modifiers[i].letter)) {
            filter->named |= modifiers[i].bit;
            filter->wanted |= modifiers[i].bit;
        }
    }
    return 0;
}

static int take_modifier(struct query *query, const char *word, struct filter *filter)
{
    for (size_t i = 0; i < COUNT_OF(sampling_words); i++)
        if (query_word_is(word, strcspn(word, "="), sampling_words[i]))
            return filter_refuse_sampling(query, word);
    /* libpfm's words are in any case, but to perf H is the host and only h the hypervisor. */
    int error = strcmp(word, "H") == 0 ? -ENOENT : take_word(word, filter);
    if (error == -EINVAL)
        return query_fail(query, error, "the modifier '%s' has a wrong or contradictory value",
                          word);
    return error ? take_letters(query, word, filter) : 0;
}

int filter_parse(struct query *query, const char *text, struct filter *filter)
{
    struct strings words = {0};
    int error = 0;

    *filter = (struct filter){.cpu = -1};
    strings_split(&words, text, ":.");
    for (size_t i = 0; i < words.count && !error; i++)
        error = take_modifier(query, words.at[i], filter);
    strings_clear(&words);
    return error;
}

char *filter_spell_out(const char *letters)
{
    char *words = NULL;

    if (letters[strspn(letters, "ukhHG")])
        return NULL;
    for (size_t i = 0; i < COUNT_OF(modifiers); i++)
        if (strchr(letters, modifiers[i].letter))
            text_append(&words, "%s%s", words ? ":" : "", modifiers[i].word);
    return words;
}

struct filter filter_scan(const char *text)
{
    struct filter filter = {.cpu = -1};
    struct strings words = {0};

    strings_split(&words, text, ":.");
    array_each (word, &words)
        take_word(*word, &filter);
    strings_clear(&words);
    return filter;
}

uint32_t filter_exclude(const struct query *query, const struct filter *filter, uint32_t usual)
{
    uint32_t exclude = query->request->unfiltered ? 0 : usual;

    if (filter->named & FILTER_LEVELS)
        exclude |= FILTER_LEVELS;
    if (filter->named & FILTER_SIDES)
        exclude |= FILTER_SIDES;
    return (exclude | (filter->named & EXCLUDE_IDLE)) & ~filter->wanted;
}

int filter_apply(struct query *query, const struct filter *filter, uint32_t usual)
{
    const char *vendor = machine_trait(query->machine, "vendor");
    uint32_t exclude = filter_exclude(query, filter, usual);

    array_each (encoding, &query->resolution->encodings) {
        enum pmu_class class = encoding->pmu->class;

        if (class == PMU_CORE || class == PMU_SOFTWARE || class == PMU_TRACEPOINT)
            encoding->attr.exclude = exclude;
        else if (filter->named)
            return query_fail(query, -EINVAL,
                              "%s counts at all times and cannot filter; leave out the modifiers",
                              encoding->pmu->name);
        /*
         * Intel's cores have no hypervisor level, so libpfm never sets that bit for them. Doing
         * likewise lets every spelling of an event share one counter.
         */
        if (class == PMU_CORE && vendor && strcmp(vendor, "GenuineIntel") == 0)
            encoding->attr.exclude &= ~(uint32_t)EXCLUDE_HV;
        if (filter->cpu >= 0)
            encoding->only_cpu = filter->cpu;
    }
    return 0;
}
