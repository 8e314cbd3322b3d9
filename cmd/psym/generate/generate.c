// Run by the build: `generate man|bash|zsh|fish TEMPLATE` prints TEMPLATE with the option table, in that language,
// in place of the line @OPTIONS@.
#include <stdio.h>

#include "../options.h"

// Prints `text` with a backslash before each of `special`. `quote` is how the language spells an apostrophe.
static void print_escaped(const char *text, const char *special, const char *quote) {
    for (; *text; text++)
        if (*text == '\'')
            fputs(quote, stdout);
        else
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_commands(const struct option_row *row, const char *separator) {
    static const char *const names[] = {"symbolize", "explain", "lookup", "store"};
    for (unsigned i = 0, printed = 0; i < COUNT_OF(names); i++)
        if (row->commands & (1U << i))
            printf("%s%s", printed++ ? separator : "", names[i]);
}

static void print_man(const struct option_row *row) {
    if (row->group)
        printf(".SS %s\n", row->group);
    printf(row->letter ? ".TP\n\\fB\\-%c\\fR, " : ".TP\n", row->letter);
    printf("\\fB\\-\\-");
    print_escaped(row->name, "-", "");
    printf(row->value ? "\\fR \\fI%s\\fR\n" : "\\fR\n", row->value);
    print_escaped(row->help, "-", "\\(aq");
    puts(".");
}

static void print_bash(const struct option_row *row) {
    printf("    _psym_option '");
    print_commands(row, " ");
    printf("' '%s' --%s", row->value ? row->value : "", row->name);
    printf(row->letter ? " -%c\n" : "\n", row->letter);
}

// For zsh and fish, whose templates define the function.
static void print_call(const struct option_row *row, const char *special, const char *quote) {
    printf("_psym_option '");
    print_commands(row, " ");
    printf("' '%s' %s '%.1s' '", row->value ? row->value : "", row->name, &row->letter);
    print_escaped(row->help, special, quote);
    puts("'");
}

static void print_zsh(const struct option_row *row) {
    print_call(row, "[]:\\", "'\\''");
}

static void print_fish(const struct option_row *row) {
    print_call(row, "\\", "\\'");
}

static const struct language {
    const char *name;
    void (*print)(const struct option_row *row);
} languages[] = {{"man", print_man}, {"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};

static void fill_in(FILE *template, const struct language *language) {
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, template) > 0;) {
        if (!str_equal(str_trim(str_from(line)), STR("@OPTIONS@")))
            fputs(line, stdout);
        else
            for (size_t i = 0; i < option_count; i++)
                language->print(&option_table[i]);
    }
    free(line);
}

int main(int argc, char **argv) {
    for (size_t i = 0; i < COUNT_OF(languages) && argc == 3; i++) {
        if (strcmp(argv[1], languages[i].name) != 0)
            continue;
        FILE *template = fopen(argv[2], "r");
        if (!template) {
            perror(argv[2]);
            return EXIT_FAILED;
        }
        fill_in(template, &languages[i]);
        return fclose(template) || fflush(stdout) ? EXIT_FAILED : EXIT_WRITTEN;
    }
    fputs("usage: generate man|bash|zsh|fish TEMPLATE\n", stderr);
    return EXIT_USAGE;
}
