/* The files of a configuration: finding them, and reading each one once. */
#include "config/parser.h"

#include "base/lines.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#define WILDCARDS "*?["

/* With links followed, where this process may follow them. */
static char *real_path_of(const char *path)
{
    char *real = realpath(path, NULL);

    if (real)
        return real;
    char *directory = *path == '/' ? NULL : getcwd(NULL, 0);
    real = directory ? text_format("%s/%s", directory, path) : text_copy(path);
    free(directory);
    return real;
}

char *source_relative(const struct reader *reader, const char *path)
{
    const char *slash = strrchr(reader->real_path, '/');
    int length = *path == '/' || !slash ? 0 : (int)(slash + 1 - reader->real_path);

    return text_format("%.*s%s", length, reader->real_path, path);
}

static const char *remedy_for(int error)
{
    return error == -EISDIR   ? "; name a file, or to include a directory write DIRECTORY/*.conf"
           : error == -EACCES ? "; let the agent's user read it"
           : error == -ENOENT ? "; check the path"
                              : "";
}

/* A file that cannot be opened is the fault of the line that names it. */
static int read_text(struct reader *reader, char **text)
{
    struct parser *parser = reader->parser;
    const char *path = reader->where.file;
    size_t size;
    int error = file_read(path, CONFIG_FILE_MIB_MAX << 20, parser->opener, text, &size);

    if (error == -EFBIG)
        return reader_stop(reader, "a file can be at most %d MiB; split it, and include the parts",
                           CONFIG_FILE_MIB_MAX);
    if (error && reader->includer)
        diag_error(parser->diags, reader->includer->where, "cannot include %s: %s%s", path,
                   file_strerror(error), remedy_for(error));
    else if (error)
        reader_error(reader, "cannot read the configuration: %s%s", file_strerror(error),
                     remedy_for(error));
    if (error)
        return error;
    const char *problem = lines_problem(*text, size);
    return problem ? reader_error(reader, "%s", problem) : 0;
}

/* `real_path` is taken over. */
static int read_file(struct parser *parser, const struct reader *includer, const char *path,
                     char *real_path, const char *given_text)
{
    struct strings *files = &parser->config->files;
    char *text = text_copy(given_text);

    strings_add(files, path);
    array_add(&parser->real_paths, real_path);
    struct reader reader = {
        .parser = parser,
        .includer = includer,
        .real_path = real_path,
        .where = {.file = files->at[files->count - 1]},
    };
    int error = text ? 0 : read_text(&reader, &text);
    if (!error)
        error = reader_spend(&reader, BUDGET_BYTES, strlen(text));
    if (!error)
        statements_parse(&reader, text);
    free(text);
    return error;
}

int source_read(struct parser *parser, const char *path, const char *text)
{
    return read_file(parser, NULL, path, real_path_of(path), text);
}

static bool was_read(const struct parser *parser, const char *real_path)
{
    array_each (path, &parser->real_paths)
        if (strcmp(*path, real_path) == 0)
            return true;
    return false;
}

/* A pattern may well match the file that it is in, so only a file that is `named` makes a loop. */
static void include_file(struct reader *reader, const char *path, bool named)
{
    char *real_path = real_path_of(path);
    unsigned depth = 0;
    bool loops = false;

    for (const struct reader *outer = reader; outer; outer = outer->includer) {
        loops |= strcmp(outer->real_path, real_path) == 0;
        depth++;
    }
    if (loops && named) {
        reader_error(reader, "include loop: %s is already being read; remove this line", path);
    } else if (!was_read(reader->parser, real_path)) {
        if (depth <= CONFIG_DEPTH_MAX) {
            read_file(reader->parser, reader, path, real_path, NULL);
            return;
        }
        reader_stop(reader,
                    "includes can be nested at most %d deep; include this one from an outer file",
                    CONFIG_DEPTH_MAX);
    }
    free(real_path);
}

/* A pattern in which the first `length` bytes of a path stand for themselves. */
static char *pattern_for(const char *path, size_t length)
{
    char *pattern = alloc_zero(strlen(path) + length + 1, 1);
    char *out = pattern;

    for (size_t i = 0; path[i]; i++) {
        if (i < length && strchr(WILDCARDS "\\", path[i]))
            *out++ = '\\';
        *out++ = path[i];
    }
    return pattern;
}

static int stops_glob(const char *path, int error)
{
    (void)path;
    return error != ENOENT;
}

static void include_matches(struct reader *reader, const char *pattern)
{
    glob_t found = {0};
    int result = glob(pattern, 0, stops_glob, &found);

    if (result == GLOB_NOMATCH)
        diag_note(reader->parser->diags, reader->where, "no file matches %s", pattern);
    else if (result != 0)
        reader_error(reader, "cannot list the directory of %s; let the agent's user read it",
                     pattern);
    else if (reader_spend(reader, BUDGET_INCLUDES, found.gl_pathc) == 0)
        for (size_t i = 0; i < found.gl_pathc && !reader->parser->stopped; i++)
            include_file(reader, found.gl_pathv[i], false);
    globfree(&found);
}

int parse_include(struct reader *reader, char *text)
{
    const char *written = word_unquote(text);
    const char *wildcard = strpbrk(written, WILDCARDS);

    /* Wildcards in directories could set the agent walking the whole disk. */
    if (wildcard && strchr(wildcard, '/'))
        return reader_error(reader, "wildcards work only in the file's name, not in directories; "
                                    "write one include for each directory");
    if (reader_spend(reader, BUDGET_INCLUDES, 1) < 0)
        return -EINVAL;

    char *path = source_relative(reader, written);
    char *pattern = pattern_for(path, strlen(path) - (wildcard ? strlen(written) : 0));
    array_add(&reader->parser->config->patterns, pattern);
    if (wildcard)
        include_matches(reader, pattern);
    else
        include_file(reader, path, true);
    free(path);
    /* Lines above the first header keep their place in file order. */
    if (reader->kind == SECTION_ANY)
        reader->has_section = false;
    return 0;
}
