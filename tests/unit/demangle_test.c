// The expected spellings are pprof's, except where pprof damages a name or drops a stub's suffix.
#include "unit.h"

#include "base/limits.h"
#include "symbols/demangle.h"

// NULL stands for the spelling to its left.
static const char *const spellings[][4] = {
    {"_ZNK3foo3bazEv", "foo::baz", NULL, "foo::baz() const"},
    {"_Z3maxIiET_S0_S0_", "max", "max<int>", "int max<int>(int, int)"},
    {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back",
     "std::vector<int, std::allocator<int> >::push_back",
     "std::vector<int, std::allocator<int> >::push_back(int const&)"},
    {"_ZNSs6appendEPKc", "std::string::append", NULL, "std::string::append(char const*)"},
    {"_ZNSdD0Ev", "std::basic_iostream::~basic_iostream",
     "std::basic_iostream<char, std::char_traits<char> >::~basic_iostream",
     "std::basic_iostream<char, std::char_traits<char> >::~basic_iostream()"},
    {"_ZN1AltERKS_", "A::operator<", NULL, "A::operator<(A const&)"},
    {"_ZN1AssERKS_", "A::operator<=>", NULL, "A::operator<=>(A const&)"},
    {"_ZlsIiEvR1AT_", "operator<<", "operator<< <int>", "void operator<< <int>(A&, int)"},
    {"_ZrsIiEvR1AT_", "operator>>", "operator>><int>", "void operator>><int>(A&, int)"},
    {"_ZgtIiEbR1AT_", "operator>", "operator><int>", "bool operator><int>(A&, int)"},
    {"_ZN1AptEv", "A::operator->", NULL, "A::operator->()"},
    {"_ZN1AclIiEEvT_", "A::operator()", "A::operator()<int>", "void A::operator()<int>(int)"},
    {"_ZN1Acv1BIiEEv", "A::operator B", "A::operator B<int>", "A::operator B<int>()"},
    {"_ZNK1AcvT_IiEEv", "A::operator int", "A::operator int<int>", "A::operator int<int>() const"},
    {"_ZNK1Acv1BIT_EIbEEv", "A::operator B", "A::operator B<bool><bool>", "A::operator B<bool><bool>() const"},
    {"_ZZ4mainENKUl1BIiEE_clES0_", "main::{lambda(B)#1}::operator()", "main::{lambda(B<int>)#1}::operator()",
     "main::{lambda(B<int>)#1}::operator()(B<int>) const"},
    {"_ZZNK1A1fEiENKUlvE0_clEv", "A::f() const::{lambda()#2}::operator()", NULL,
     "A::f(int) const::{lambda()#2}::operator()() const"},
    {"_ZZ4mainENK3$_0clEv", "main::$_0::operator()", NULL, "main::$_0::operator()() const"},
    {"_ZN12_GLOBAL__N_14workEv", "(anonymous namespace)::work", NULL, "(anonymous namespace)::work()"},
    {"_ZN1A4nameB5cxx11Ev", "A::name[abi:cxx11]", NULL, "A::name[abi:cxx11]()"},
    {"_Z3fooi.cold", "foo", NULL, "foo(int)"},
    {"_Z3fooi.isra.0", "foo", NULL, "foo(int)"},
    {"_Z3fooi.llvm.123", "foo", NULL, "foo(int)"},
    {"_ZThn8_N1AIiE1fEi", "non-virtual thunk to A::f(int)", "non-virtual thunk to A<int>::f(int)", NULL},
    {"_ZN11my_operatorIiE1fEv", "my_operator::f", "my_operator<int>::f", "my_operator<int>::f()"},
    {"_ZN1AIXltLi1ELi2EEE1fEv", "A::f", "A<(1)<(2)>::f", "A<(1)<(2)>::f()"},
    {"_ZN1AIXgtLi1ELi2EEE1fEv", "A::f", "A<((1)>(2))>::f", "A<((1)>(2))>::f()"},
    {"_ZN1AI1BIiEJEE1fEv", "A::f", "A<B<int> >::f", "A<B<int> >::f()"},
    {"_Z1fIJEiEvT0_", "f", "f<int>", "void f<int>(int)"},
    {"___Z3fooi_block_invoke_2", "invocation function for block in foo", NULL,
     "invocation function for block in foo(int)"},
    {"_GLOBAL__I__Z3fooi", "global constructors keyed to foo(int)", NULL, NULL},
    {"_ZN4core3ptr42drop_in_place$LT$alloc..string..String$GT$17h0123456789abcdefE",
     "core::ptr::drop_in_place<alloc::string::String>", NULL, NULL},
    {"_RNvCs1234_7mycrate3foo.llvm.123", "mycrate::foo", NULL, NULL},
    {"_RINvCs1234_7mycrate3foolE", "mycrate::foo::<>", "mycrate::foo::<i32>", NULL},
    {"_RINvCs1234_7mycrate3fooFlElE", "mycrate::foo::<>", "mycrate::foo::<fn(i32) -> i32>", NULL},
    {"_RNvMCs1234_7mycrateINtB2_3FoolE3bar", "<mycrate::Foo<>>::bar", "<mycrate::Foo<i32>>::bar", NULL},
    {"__ZN3foo3barEi", "foo::bar", NULL, "foo::bar(int)"},
    {"_Z3fooi@plt", "foo@plt", NULL, "foo(int)@plt"},
};

static void expect_spelling(struct str name, enum demangle_mode mode, const char *expected) {
    struct buffer out = {0};
    buffer_append_str(&out, STR("kept"));
    bool demangled = demangle(name, mode, &out);
    buffer_append_byte(&out, 0);
    assert_memory_equal(out.data, "kept", 4);
    assert_string_equal(out.data + 4, expected);
    assert_int_equal(demangled, expected[0] != '\0');
    buffer_deinit(&out);
}

static void test_each_mode(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const char *expected = "";
        for (enum demangle_mode mode = DEMANGLE_DEFAULT; mode < DEMANGLE_NONE; mode++) {
            expected = spellings[i][mode + 1] ? spellings[i][mode + 1] : expected;
            expect_spelling(str_from(spellings[i][0]), mode, expected);
        }
        expect_spelling(str_from(spellings[i][0]), DEMANGLE_NONE, "");
    }
}

static void test_other_names_are_left_alone(void **state) {
    (void)state;
    static const char *const names[] = {"",          "_main",        "foo.cold",     "main.(*T).F[go.shape.int]",
                                        "<unknown>", "?foo@@YAHH@Z", "ns::f<int>()", "_Z",
                                        "_Reset",    "___Z3fooi",    "malloc@plt",   "_ZN3foo"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_spelling(str_from(names[i]), DEMANGLE_DEFAULT, "");
    expect_spelling(STR("_Z3foo\0i"), DEMANGLE_DEFAULT, "");
}

static void test_long_names(void **state) {
    (void)state;
    for (size_t size = 2000; size < 4 * LIMIT_MANGLED_BYTES; size *= 4) {
        struct buffer name = {0};
        buffer_append_str(&name, STR("_ZN1AI"));
        while (name.size < size)
            buffer_format(&name, "100B%099d", 0);
        buffer_append_str(&name, STR("E1fEv"));
        expect_spelling(buffer_view(&name), DEMANGLE_DEFAULT, name.size <= LIMIT_MANGLED_BYTES ? "A::f" : "");
        buffer_deinit(&name);
    }
}

// Each parameter is a pair of the one before.
static void test_exponential_growth_is_refused(void **state) {
    (void)state;
    struct buffer name = {0};
    buffer_append_str(&name, STR("_Z1f1PIiiE"));
    for (const char *number = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *number; number++)
        buffer_format(&name, "S_IS%c_S%c_E", *number, *number);
    expect_spelling(buffer_view(&name), DEMANGLE_DEFAULT, "f");
    expect_spelling(buffer_view(&name), DEMANGLE_FULL, "");
    buffer_deinit(&name);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_mode),
        cmocka_unit_test(test_other_names_are_left_alone),
        cmocka_unit_test(test_long_names),
        cmocka_unit_test(test_exponential_growth_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
