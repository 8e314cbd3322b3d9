#include "symbols/spelling.h"

#include <ctype.h>

enum { DEEPEST_NESTING = 1024 };  // libiberty prints nothing deeper.

struct respelling {
    struct str text;
    enum demangle_mode mode;
    size_t read, written;
    char *out;
    size_t depth;
    struct opener {
        char bracket;
        size_t written;  // Where it stands in `out`.
    } * open;
};

static bool is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static bool ends_with_word(struct str text, struct str word) {
    return str_trim_suffix(&text, word) && (!text.size || !is_word_character(text.data[text.size - 1]));
}

static void copy(struct respelling *r, size_t count) {
    memcpy(r->out + r->written, r->text.data + r->read, count);
    r->read += count;
    r->written += count;
}

// The length of the operator whose name the angle bracket at `read` belongs to, or 0.
static size_t operator_length(const struct respelling *r) {
    static const char *const operators[] = {"<=>", "<<=", ">>=", "<<", "<=", ">=", ">>", "<", ">"};
    struct str before = str_take(r->text, r->read), rest = str_drop(r->text, r->read);
    char last = before.size ? before.data[before.size - 1] : '\0';
    if (last == '-' && rest.data[0] == '>')
        return 1;
    bool is_name = last == 'r' && ends_with_word(before, STR("operator"));
    // In an expression, operands stand in parentheses: `(1)<(2)`. Those of `operator()<int>` are none.
    bool is_infix = last == ')' && !str_ends_with(before, STR("operator()")) &&
                    (rest.data[0] == '<' || str_starts_with(rest, STR(">=")) || str_starts_with(rest, STR(">>(")));
    for (size_t i = 0; (is_name || is_infix) && i < COUNT_OF(operators); i++)
        if (str_starts_with(rest, str_from(operators[i])))
            return strlen(operators[i]);
    return 0;
}

static void open_bracket(struct respelling *r) {
    if (r->depth < DEEPEST_NESTING)
        r->open[r->depth++] = (struct opener){r->text.data[r->read], r->written};
    copy(r, 1);
    if (str_starts_with(str_drop(r->text, r->read), STR(", ")))  // What an empty pack leaves at the head of a list.
        r->read += 2;
}

static void close_template(struct respelling *r) {
    if (!r->depth || r->open[r->depth - 1].bracket != '<') {
        copy(r, 1);
        return;
    }
    size_t start = r->open[--r->depth].written;
    if (r->mode == DEMANGLE_DEFAULT) {
        r->written = start - (start && r->out[start - 1] == ' ');  // The blank of `operator<< <int>`.
        r->read++;
        return;
    }
    if (r->out[r->written - 1] == '>')  // libiberty forgets this blank after an empty pack.
        r->out[r->written++] = ' ';
    copy(r, 1);
}

// Whether the parentheses from `start` to here hold the parameters of a function that encloses a local name.
static bool are_enclosing_parameters(const struct respelling *r, size_t start) {
    static const char *const qualifiers[] = {" const", " volatile", " restrict", " &&", " &"};
    struct str rest = str_drop(r->text, r->read + 1);
    for (size_t i = 0; i < COUNT_OF(qualifiers) && str_starts_with(rest, STR(" ")); i++)
        str_trim_prefix(&rest, str_from(qualifiers[i]));
    return str_starts_with(rest, STR("::")) && !ends_with_word((struct str){r->out, start}, STR("decltype ")) &&
           !str_equal((struct str){r->out + start, r->written - start}, STR("(anonymous namespace"));
}

static void close_parenthesis(struct respelling *r) {
    while (r->depth && r->open[r->depth - 1].bracket != '(')  // Those were comparisons.
        r->depth--;
    if (r->depth) {
        size_t start = r->open[--r->depth].written;
        if (r->mode != DEMANGLE_FULL && are_enclosing_parameters(r, start))
            r->written = start + 1;
    }
    copy(r, 1);
}

static bool is_bracket(char c) {
    return (c | 1) == ')' || (c | 2) == '>';
}

size_t spelling_of_cxx(struct str text, enum demangle_mode mode, char *out) {
    struct opener open[DEEPEST_NESTING];
    if (mode == DEMANGLE_FULL)
        text = str_take(text, str_find(text, STR(" [clone .")));
    struct respelling r = {.text = text, .mode = mode, .out = out, .open = open};
    while (r.read < text.size) {
        size_t end = r.read;
        while (end < text.size && !is_bracket(text.data[end]))
            end++;
        copy(&r, end - r.read);
        if (end == text.size)
            break;
        char c = text.data[end];
        size_t length = c == '<' || c == '>' ? operator_length(&r) : 0;
        if (length)
            copy(&r, length);
        else if (c == '>')
            close_template(&r);
        else if (c == ')')
            close_parenthesis(&r);
        else
            open_bracket(&r);
    }
    return r.written;
}

// The index of the bracket that closes the generic arguments which start at `at`, or the end of the text.
static size_t end_of_generics(struct str text, size_t at) {
    for (size_t depth = 1; at < text.size; at++) {
        bool is_character = text.data[at - 1] == '\'' && str_starts_with(str_drop(text, at + 1), STR("'"));
        if (text.data[at] == '<' && !is_character)
            depth++;
        if (text.data[at] == '>' && !is_character && text.data[at - 1] != '-' && --depth == 0)
            break;
    }
    return at;
}

size_t spelling_without_generics(struct str text, char *out) {
    size_t written = 0;
    for (size_t at = 0; at < text.size;) {
        struct str before = str_take(text, at);
        char c = out[written++] = text.data[at++];
        // Other brackets open a path, as in `<T as Trait>::f`, or bind lifetimes.
        if (c == '<' && before.size && !ends_with_word(before, STR("for")) &&
            (is_word_character(before.data[before.size - 1]) || str_ends_with(before, STR("::"))))
            at = end_of_generics(text, at);
    }
    return written;
}
