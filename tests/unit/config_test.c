#include "config/config.h"
#include "config/limits.h"
#include "tests/unit/test.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct config *config;
static struct diags diags;
static char *shown;
static char directory[] = "/tmp/config_test.[XXXXXX";
static char *start_directory;

static void forget(void)
{
    config_free(config);
    diags_clear(&diags);
    free(shown);
    config = NULL;
    shown = NULL;
}

static void enter_directory(void)
{
    start_directory = getcwd(NULL, 0);
    ck_assert(mkdtemp(directory) && chdir(directory) == 0);
}

static int remove_entry(const char *path, const struct stat *info, int flag, struct FTW *walk)
{
    (void)info, (void)flag, (void)walk;
    return remove(path);
}

static void leave_directory(void)
{
    forget();
    ck_assert_int_eq(chdir(start_directory), 0);
    nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(start_directory);
}

static void show_placement(const struct placement *placement)
{
    static const char *const words[] = {"", "@cpu", "@cpu_rr", "@node", "@node_rr", "@"};
    char *list = cpuset_format(&placement->list);

    text_append(&shown, "%s%s", words[placement->kind], list);
    free(list);
}

static void show_words(const char *before, const struct strings *words)
{
    array_each (word, words)
        text_append(&shown, "%s%s", before, *word);
}

static void show_formula(const struct config_formula *formula)
{
    text_append(&shown, " %s(%s", formula->name ?: "", formula->broken ? "broken" : "");
    array_each (term, &formula->terms) {
        if (formula->broken)
            break;
        text_append(&shown, "%+g*%s%s%s", term->weight, term->spelling,
                    term->perf_scale ? "*scale" : "", term->lone_integer ? "?" : "");
        show_placement(&term->placement);
    }
    text_append(&shown, ")");
}

static void show_section(const struct config_section *section)
{
    static const char *const kinds[] = {"any",    "machine", "dynamic", "derived",
                                        "family", "set",     "cgroups"};

    text_append(&shown, "[%s", kinds[section->kind]);
    show_words(" set:", &section->sets);
    show_words(" ", &section->names);
    text_append(&shown, "]");
    show_words(" path:", &section->paths);
    array_each (use, &section->uses)
        text_append(&shown, " use:%s", use->value);
    array_each (event, &section->events) {
        text_append(&shown, " %s", event->spelling);
        if (event->name)
            text_append(&shown, "=>%s", event->name);
        show_placement(&event->placement);
        show_words(";", &event->parameters);
        if (event->group)
            text_append(&shown, "{%u}", event->group);
    }
    array_each (formula, &section->formulas)
        show_formula(formula);
}

/* The tree in one line, less the built-in sections. */
static const char *tree(void)
{
    ck_assert_msg(config, "not loaded: %s", diags.at[diags.count - 1].text);
    free(shown);
    shown = text_copy("");
    array_each (section, &config->sections)
        if (section->where.line)
            show_section(section);
    return shown;
}

static void parse(const char *text)
{
    forget();
    config = config_parse("f", text, &diags);
}

static void load(const char *path)
{
    forget();
    config = config_load(path, NULL, &diags);
}

static void assert_clean(void)
{
    ck_assert_msg(!diags.errors, "%s", diags.at[0].text);
}

static void assert_said(const char *words)
{
    array_each (diag, &diags)
        if (strstr(diag->text, words))
            return;
    ck_abort_msg("'%s' was not said, but: %s", words, diags.count ? diags.at[0].text : "nothing");
}

static void write_bytes(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "we");

    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

static char *repeat(const char *before, const char *part, size_t count, const char *after)
{
    char *text = alloc_zero(strlen(before) + count * strlen(part) + strlen(after) + 1, 1);
    char *end = stpcpy(text, before);

    while (count--)
        end = stpcpy(end, part);
    stpcpy(end, after);
    return text;
}

static void parse_repeated(const char *before, const char *part, size_t count, const char *after)
{
    char *text = repeat(before, part, count, after);

    parse(text);
    free(text);
}

static const char *const savings[] = {
    "[perf]\ncs 1\nfaults\n",
    "\xef\xbb\xbf[perf]\ncs 1\nfaults",
    "[perf]\r\ncs 1\r\nfaults\r\n",
    "[perf]\rcs 1\rfaults\r",
    "[perf]\r\r\ncs 1\r\r\nfaults\r\r\n\x1a",
    "  [ perf ]\t\n\tcs\t1 \n\n    faults\n",
    "[perf]\n\u00a0cs\u00a01\u202f\nfaults\u200b\n",
    "# \xe9\n[perf]# a\ncs 1\t# b\n#c\nfaults #\n",
    "[\"perf\",]\ncs 1\n[]\n[ ]\nfaults\n",
};

START_TEST(a_file_means_the_same_however_it_was_saved)
{
    parse(savings[_i]);
    assert_clean();
    ck_assert_str_eq(tree(), "[machine perf] cs@1 faults");
    ck_assert_uint_eq(config->sections.at->events.at->where.line, _i == 7 ? 3 : 2);
}
END_TEST

static const struct {
    const char *text;
    const char *tree;
} good[] = {
    {"", ""},
    {"cs\n[perf, skx]\na\n[DYNAMIC]\nmsr.tsc", "[any] cs[machine perf skx] a[dynamic] msr.tsc"},
    {"a CPU\nb cpu_rr\nc Node\nd node_rr\ne 0-3, 8",
     "[any] a@cpu b@cpu_rr c@node d@node_rr e@0-3,8"},
    {"RAW:x RAWCODE=0x1e\nh.y\tchip:1 lpar: 2", "[any] RAW:x;rawcode=0x1e h.y;chip=1;lpar=2"},
    {"h.y hw_chip_id:1 sibling_part_id=2", "[any] h.y;hw_chip_id=1;sibling_part_id=2"},
    {"A:B:e:t=1 node\npage-faults.k=1", "[any] A:B:e:t=1@node page-faults.k=1"},
    {"cs name = 'x' 1\ncpu/event=1, umask = 2/u", "[any] cs=>x@1 cpu/event=1,umask=2/u"},
    {"p/name=a,e=1/\np/e=1,name=b/k\np/e,NAME=\"c\",f/", "[any] p/e=1/=>a p/e=1/k=>b p/e,f/=>c"},
    {"{p/a=1,b=2/, c name=n} 0-1\n{d,e}", "[any] p/a=1,b=2/@0-1{1} c=>n@0-1{1} d{2} e{2}"},
    {"{\n a, # first\n\n p/x,y/\n b,\n} node\nc", "[any] a@node{1} p/x,y/@node{1} b@node{1} c"},
    {"USE a, b\n[x]\nuse c", "[any] use:a use:b[machine x] use:c"},
    {"[d:derived]\na 2\nb -1.0\nc 1e-3", "[derived d] (+2*a?-1*b+0.001*c)"},
    {"[d:derived]\na 1 2\nb node 2\nc 3 0.5", "[derived d] (+2*a@1+2*b@node+0.5*c@3)"},
    {"[d:derived]\na 1 perf_scale\nb 0-1", "[derived d] (+1*a*scale@1+1*b@0-1)"},
    {"[1x : Derived]\na\n||\nb || c\n||", "[derived 1x] (+1*a) (+1*b) (+1*c)"},
    {"[s t:SET m]\nflops = a +\n 2 * p/x, y/\n - 0.5*b\ni name=I",
     "[set set:s set:t m] i=>I flops(+1*a+2*p/x,y/-0.5*b)"},
    {"[s:set]\ncycles=a - b\nflops = c - 2 * $cycles",
     "[set set:s] cycles(+1*a-1*b) flops(+1*c-2*a+2*b)"},
    {"[cgroups]\npath /sys/fs/cgroup/a/* /b//c/\npath \"d e\"\nuse base\ncs",
     "[cgroups] path:a/* path:b/c path:d e use:base cs"},
};

START_TEST(each_form_of_the_grammar_gives_its_tree)
{
    parse(good[_i].text);
    assert_clean();
    ck_assert_str_eq(tree(), good[_i].tree);
}
END_TEST

static const struct {
    const char *text;
    const char *message;
    const char *tree;
} bad[] = {
    {"a\nb nod\nc", "f:2: 'nod' is not an option of an event; did you mean 'node'", "[any] a c"},
    {"inclde x.conf\na", "'inclde' is not a keyword; did you mean 'include'", "[any] a"},
    {"cycles cpu-clock\nb", "one event to a line", "[any] b"},
    {"a cpu=3\nb", "'cpu' takes no value; write the CPUs alone", "[any] b"},
    {"a node:1\nb", "'node' takes no value; write the CPUs alone", "[any] b"},
    {"a 3-1\nb", "not a list of CPUs", "[any] b"},
    {"a 99999999999999999999\nb", "below 8192", "[any] b"},
    {"a chip:x\nb", "chip needs a number", "[any] b"},
    {"a chip:1 chip:2\nb", "twice", "[any] b"},
    {"p/name=a/ name=b\nc", "already named", "[any] c"},
    {"a name=\nb", "needs a name", "[any] b"},
    {"p/event=1 node\nb", "closing '/'", "[any] b"},
    {"a, b\nc", "one event to a line", "[any] c"},
    {"// a\nb", "a comment starts with '#'", "[any] b"},
    {"a\x1b[0m\nb", "control character 0x1b", "[any] b"},
    {"x = a\nb", "[NAME:set]", "[any] b"},
    {"{a, b\nc\n{d}", "f:1: the group is never closed", "[any] c d{1}"},
    {"{a, b\n[x]\nc}", "never closed", "[any][machine x]"},
    {"{a 1, b}\nc", "after the '}'", "[any] c"},
    {"{a, b}:u\nc", "on each of its events", "[any] c"},
    {"{a b}\nc", "commas", "[any] c"},
    {"{}\nc", "empty", "[any] c"},
    {"[dynamic]\nuse base\na", "above the first header", "[dynamic] a"},
    {"limit 3", "[cgroups]", ""},
    {"use", "expected 'use SET...'", ""},
    {"reservations wheel", "reservations group NAME", ""},
    {"[d:derived]\na 9000 2", "below 8192", "[derived d] (broken)"},
    {"a perf_scale\nb", "is for the members of a [NAME:derived]", "[any] b"},
    {"p/name=a,name=b/\nc", "already named 'a'", "[any] c"},
    {"metric loads\na", "expected 'metric NAME SCOPE UNIT HELP'", "[any] a"},
    {"metric loads core count Loads.\na", "is not a scope; use cpu or socket", "[any] a"},
    {"reservations group x\nreservations group y\na", "already kept to the group 'x'", "[any] a"},
    {"[d:derived]\na\nb perfscale\n||\nc", "'perf_scale'?", "[derived d] (broken) (+1*c)"},
    {"[d:derived]\na 1.0 2.0", "second scale", "[derived d] (broken)"},
    {"[d:derived]\na\nb\x01", "control", "[derived d] (broken)"},
    {"[s:set]\nflops = a +\ncycles = b", "stops short", "[set set:s] flops(broken) cycles(+1*b)"},
    {"[s:set]\nflops = a b", "expected + or -", "[set set:s] flops(broken)"},
    {"[s:set]\nflops = a+b", "blanks around", "[set set:s] flops(broken)"},
    {"[s:set]\nflops = 0,5 * a", "not a weight", "[set set:s] flops(broken)"},
    {"[s:set]\nflops = $flops", "not defined above", "[set set:s] flops(broken)"},
    {"[s:set]\nflps = a", "did you mean 'flops'", "[set set:s] flps(broken)"},
    {"[cgroups]\nuse base", "names no cgroup", "[cgroups] use:base"},
    {"[cgroups]\npath ../x", "not below the root", "[cgroups]"},
    {"[cgroups]\npath x\nlimit 0\ncs 1", "from 1 to", "[cgroups] path:x"},
    {"metric x cpu byte Help.", "did you mean 'bytes'", ""},
    {"metric 1x cpu count Help.", "cannot name a metric", ""},
    {"metric topdown cpu count Help.", "one would hold the other", ""},
    {"metric events.x cpu count Help.", "perfevent.cgroup.events", ""},
    {"[f:family]\ncounters cpu 0-64", "from 0 to 63", "[family f]"},
    {"[f:family]\ncounters cpu 0 code=0x100/0xff", "every bit of the code", "[family f]"},
    {"[f:family]\nsame 1", "two codes", "[family f]"},
};

START_TEST(a_bad_line_costs_that_line_and_says_why)
{
    parse(bad[_i].text);
    ck_assert_uint_gt(diags.errors, 0);
    assert_said(bad[_i].message);
    ck_assert_str_eq(tree(), bad[_i].tree);
}
END_TEST

START_TEST(of_two_choices_of_cpus_the_last_holds_as_in_the_stock_agent)
{
    parse("a 0 1\nb 1 cpu");
    ck_assert_uint_eq(diags.errors, 0);
    assert_said("second choice of CPUs");
    ck_assert_str_eq(tree(), "[any] a@1 b@cpu");
}
END_TEST

START_TEST(a_header_may_run_over_several_lines)
{
    parse("[snbep snbep_unc_imc0 # cores\n\n  snbep_unc_imc1\n]\na\n[b\nc]\nd\n");
    assert_clean();
    ck_assert_str_eq(tree(), "[machine snbep snbep_unc_imc0 snbep_unc_imc1] a[machine b c] d");
}
END_TEST

static const char *const broken_headers[] = {
    "[skx",       "skx]",          "[[skx]]",        "[skx] cs",     "[,]",
    "[x:drived]", "[a b:derived]", "[dynamic perf]", "[f:family x]", "[:set]",
};

START_TEST(the_lines_of_a_broken_header_go_nowhere)
{
    char *text = text_format("[perf]\na\n%s\nb\n[]\nuse base\n[last]\nc\n", broken_headers[_i]);

    parse(text);
    ck_assert_uint_eq(diags.errors, 1);
    ck_assert(text_starts(diags.at[0].text, "f:3: "));
    ck_assert_str_eq(tree(), "[machine perf] a[machine last] c");
    free(text);
}
END_TEST

START_TEST(a_family_holds_its_facts)
{
    parse("[f g:family]\nMATCH Vendor=X model = 1,0x10-0x1f\nlibpfm a b\nwatchdog 0x3c\n"
          "counters cpu 0-1,63 code=0x10/0xf0 smt=off width=2 group=7\ncounters msr none\n"
          "same 1 0x2\nrecode A:B 0xffffffffffffffff\nrecode C refuse\n");
    assert_clean();

    const struct config_section *family = config->sections.at;
    const struct config_condition *model = &family->matches.at->conditions.at[1];
    const struct config_counters *rule = family->counters.at;
    ck_assert_str_eq(family->matches.at->conditions.at->key, "vendor");
    ck_assert(model->ranges.count == 2 && model->ranges.at[1].first == 16 &&
              model->ranges.at[1].last == 31);
    ck_assert(rule->allowed == 0x8000000000000003 && rule->code == 0x10 && rule->mask == 0xf0);
    ck_assert(rule->smt == SMT_OFF && rule->width == 2 && rule->group == 7);
    ck_assert(!rule[1].allowed && !rule[1].mask && rule[1].width == 1);
    ck_assert(family->has_watchdog && family->watchdog == 0x3c && family->tables.count == 2);
    ck_assert(family->sames.at->codes.at[1] == 2 && family->recodes.at->code == UINT64_MAX);
    ck_assert(family->recodes.at[1].refuse);
}
END_TEST

START_TEST(a_family_whose_match_line_is_refused_does_not_apply_everywhere)
{
    parse(_i ? "[f:family]\nmatch modle=1\n" : "[f:family]\nmacth model=1\n");
    assert_said(_i ? "'model'?" : "'match'?");
    ck_assert_uint_eq(config->sections.at->matches.count, 1);
    ck_assert_str_eq(config->sections.at->matches.at->conditions.at->value, "");
}
END_TEST

static size_t families_named(const char *name)
{
    size_t count = 0;

    array_each (section, &config->sections)
        count += section->kind == SECTION_FAMILY && strcasecmp(section->names.at[0], name) == 0;
    return count;
}

START_TEST(built_in_facts_hold_until_a_file_replaces_them)
{
    parse("");
    assert_clean();
    ck_assert_uint_eq(families_named("zen"), 1);

    size_t metrics = config->metrics.count;
    parse("[ZEN:family]\nmetric cycles socket joules Mine.\nmetric cycles cpu count Again.\n");
    ck_assert_uint_eq(families_named("zen"), 1);
    ck_assert_uint_eq(config->metrics.count, metrics);
    ck_assert_str_eq(config->metrics.at->help, "Mine.");
    ck_assert(!config->metrics.at->per_cpu && config->metrics.at->unit == UNIT_JOULES);
}
END_TEST

START_TEST(the_shipped_configuration_has_nothing_to_remark)
{
    load("conf/perfevent.conf");
    ck_assert_msg(!diags.count, "%s", diags.at[0].text);
    ck_assert_uint_gt(config->files.count, 10);
}
END_TEST

START_TEST(each_limit_can_be_reached)
{
    parse_repeated("", "cs\n", CONFIG_EVENTS_MAX, "");
    assert_clean();
    parse_repeated("{", "cs,\n", CONFIG_GROUP_MAX, "}");
    assert_clean();
    parse_repeated("", "cs 0-511\n", 16384, "");
    assert_clean();
    parse_repeated("cs #", "x", 1 << 20, "");
    assert_clean();
}
END_TEST

static const struct {
    const char *before;
    const char *part;
    size_t count;
    const char *after;
    const char *message;
    bool loads;
} excesses[] = {
    {"", "cs\n", CONFIG_EVENTS_MAX + 1, "", "at most 32768 events", false},
    {"", "?\n", CONFIG_LINES_MAX + 1, "", "at most 131072 lines", false},
    {"", "cs 0-8191\n", 2000, "", "CPUs in the CPU lists", false},
    {"[s:set]\n", "flops = a\n", 4097, "", "at most 4096 definitions", false},
    {"", "[a b c d]\n", 20000, "", "words in headers", false},
    {"", "use a\n[b:set]\n[x]\n", 1025, "", "at most 2048 names of sets", false},
    {"", "include /nonexistent\n", 2000, "", "at most 1024 include lines", false},
    {"[d:derived]\n", "cs\n", CONFIG_TERMS_MAX + 1, "", "65536 terms", false},
    {"{", "cs,", CONFIG_GROUP_MAX + 1, "}", "at most 250 events", true},
    {"cs ", "0,", CONFIG_LINE_BYTES_MAX, "0", "at most 16384 bytes", true},
    {"", "x", CONFIG_WORD_BYTES_MAX + 1, "", "at most 1024 bytes", true},
    {"[s:set]\nflops = a\n", "flops = $flops + $flops\n", 64, "", "at most 256 terms", true},
};

START_TEST(past_a_limit_the_refusal_names_it)
{
    parse_repeated(excesses[_i].before, excesses[_i].part, excesses[_i].count, excesses[_i].after);
    assert_said(excesses[_i].message);
    ck_assert_int_eq(config != NULL, excesses[_i].loads);
}
END_TEST

START_TEST(includes_are_found_from_the_real_file_and_keep_file_order)
{
    ck_assert(mkdir("real", 0700) == 0 && symlink("real/main", "link") == 0);
    write_file("real/main", "a\ninclude \"one file\"\nb\n[x]\nc\ninclude *.conf\nd\nvendor v\n");
    write_file("real/one file", "e\n");
    write_file("real/2.conf", "[y]\ng\n");
    write_file("real/1.conf", "f\n");
    load("link");
    assert_clean();
    ck_assert_str_eq(tree(), "[any] a[any] e[any] b[machine x] c d[any] f[machine y] g");
    ck_assert_str_eq(config->files.at[0], "link");
    ck_assert_ptr_nonnull(strstr(config->patterns.at[1], "/config_test.\\["));
    ck_assert_str_eq(config->sections.at[3].vendors.at->value + strlen(directory), "/real/v");
}
END_TEST

START_TEST(a_file_included_twice_is_read_once)
{
    write_file("main", "include other\ninclude ./other\ninclude *\n");
    write_file("other", "a\n");
    load("main");
    assert_clean();
    ck_assert_str_eq(tree(), "[any] a");
}
END_TEST

START_TEST(loops_fifos_directories_and_missing_files_are_errors_of_their_lines)
{
    ck_assert(mkfifo("fifo", 0600) == 0 && mkdir("dir", 0700) == 0 && symlink("l", "l") == 0);
    write_file("main", "include other\ninclude fifo\ninclude dir\ninclude gone\ninclude l\n"
                       "include /*/*/*\ninclude none/*.conf\na\n");
    write_file("other", "include main\n");
    load("main");
    ck_assert_str_eq(tree(), "[any] a");
    ck_assert_uint_eq(diags.errors, 6);
    assert_said("other:1: include loop");
    assert_said("fifo: Not a regular file");
    assert_said("dir: Is a directory");
    assert_said("main:4: cannot include");
    assert_said("main:7: no file matches");
    load("fifo");
    ck_assert_ptr_null(config);
}
END_TEST

START_TEST(an_unreadable_include_is_an_error)
{
    write_file("main", "include secret\ninclude closed/*\n");
    write_file("secret", "a\n");
    ck_assert(chmod(".", 0755) == 0 && chmod("main", 0644) == 0 && chmod("secret", 0) == 0 &&
              mkdir("closed", 0) == 0);

    uid_t user = geteuid();
    ck_assert(user != 0 || seteuid(65534) == 0);
    load("main");
    ck_assert(seteuid(user) == 0 && rmdir("closed") == 0);
    ck_assert_uint_eq(diags.errors, 2);
    assert_said("secret: Permission denied");
    assert_said("cannot list the directory");
}
END_TEST

START_TEST(includes_nest_eight_deep_and_no_deeper)
{
    for (int level = 0; level < 9; level++) {
        char *text = text_format("include %d\n", level + 1);

        write_file((char[]){"012345678"[level], 0}, text);
        free(text);
    }
    write_file("9", "a\n");
    load("1");
    ck_assert_str_eq(tree(), "[any] a");
    load("0");
    ck_assert_ptr_null(config);
    assert_said("at most 8 deep");
}
END_TEST

START_TEST(files_are_bounded_singly_and_together)
{
    char *text = repeat("", "#", (4 << 20) + 1, "");

    write_file("big", text);
    load("big");
    ck_assert_ptr_null(config);
    assert_said("at most 4 MiB");
    for (const char *name = "1234"; *name; name++)
        write_bytes((char[]){*name, 0}, text, 4 << 20);
    load("1");
    assert_clean();
    write_file("main", "include [1-4]\n");
    load("main");
    ck_assert_ptr_null(config);
    assert_said("bytes in all its files");
    free(text);
}
END_TEST

START_TEST(utf16_is_named_as_the_cause)
{
    static const char *const forms[] = {"\xff\xfe"
                                        "c\0s\0",
                                        "\xfe\xff\0c\0s", "c\0s\0\n\0", "\0c\0s\0\n"};

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        write_bytes("main", forms[i], 6);
        load("main");
        ck_assert_ptr_null(config);
        assert_said("UTF-16; save it as UTF-8");
    }
    write_bytes("main", "cs\n\0\0\0faults\n", 13);
    load("main");
    ck_assert_ptr_null(config);
    assert_said("NUL bytes");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("config");
    TCase *cases = tcase_create("text");
    TCase *files = tcase_create("files");

    tcase_add_checked_fixture(cases, NULL, forget);
    tcase_add_checked_fixture(files, enter_directory, leave_directory);
    tcase_add_loop_test(cases, a_file_means_the_same_however_it_was_saved, 0, COUNT_OF(savings));
    tcase_add_loop_test(cases, each_form_of_the_grammar_gives_its_tree, 0, COUNT_OF(good));
    tcase_add_test(cases, of_two_choices_of_cpus_the_last_holds_as_in_the_stock_agent);
    tcase_add_loop_test(cases, a_bad_line_costs_that_line_and_says_why, 0, COUNT_OF(bad));
    tcase_add_test(cases, a_header_may_run_over_several_lines);
    tcase_add_loop_test(cases, the_lines_of_a_broken_header_go_nowhere, 0,
                        COUNT_OF(broken_headers));
    tcase_add_test(cases, a_family_holds_its_facts);
    tcase_add_loop_test(cases, a_family_whose_match_line_is_refused_does_not_apply_everywhere, 0,
                        2);
    tcase_add_test(cases, built_in_facts_hold_until_a_file_replaces_them);
    tcase_add_test(cases, the_shipped_configuration_has_nothing_to_remark);
    tcase_add_test(cases, each_limit_can_be_reached);
    tcase_add_loop_test(cases, past_a_limit_the_refusal_names_it, 0, COUNT_OF(excesses));
    tcase_add_test(files, includes_are_found_from_the_real_file_and_keep_file_order);
    tcase_add_test(files, a_file_included_twice_is_read_once);
    tcase_add_test(files, loops_fifos_directories_and_missing_files_are_errors_of_their_lines);
    tcase_add_test(files, an_unreadable_include_is_an_error);
    tcase_add_test(files, includes_nest_eight_deep_and_no_deeper);
    tcase_add_test(files, files_are_bounded_singly_and_together);
    tcase_add_test(files, utf16_is_named_as_the_cause);
    suite_add_tcase(suite, cases);
    suite_add_tcase(suite, files);
    return suite;
}
