//! The symbols that a back end, the C and C++ runtimes or a sanitizer may use by name.
//!
//! A program that defines one of them replaces it for those users, whom the module does not show.

use std::sync::LazyLock;

/// Reserved for the implementation, or the replaceable forms of `operator new` and `operator delete`.
const PREFIXES: &[&str] = &[
    "__",
    "llvm.",
    "_Unwind_",
    "_Znw",
    "_Zna",
    "_Zdl",
    "_Zda",
    "??2@",
    "??3@",
    "??_U@",
    "??_V@",
    "_ITM_",
    "objc_",
    "LLVMFuzzer",
];

/// Entry points, allocators, and what LLVM turns other calls and loops into.
const NAMES: &str = "\
    _start _init _fini _exit _end _edata _etext _DYNAMIC _GLOBAL_OFFSET_TABLE_ _tls_index _tls_used _fltused \
    _chkstk _alloca wmain WinMain wWinMain DllMain mainCRTStartup mcount _mcount \
    malloc calloc realloc reallocf reallocarray free cfree free_sized free_aligned_sized aligned_alloc memalign \
    posix_memalign valloc pvalloc malloc_usable_size \
    abort exit atexit raise environ errno stdin stdout stderr optarg optind opterr optopt \
    program_invocation_name program_invocation_short_name error_print_progname obstack_alloc_failed_handler \
    argp_program_version argp_program_version_hook argp_program_bug_address argp_err_exit_status \
    memcpy memmove memset memcmp memchr memrchr mempcpy memccpy bcmp bcopy bzero \
    memset_pattern4 memset_pattern8 memset_pattern16 \
    strlen strnlen wcslen strcpy stpcpy strncpy stpncpy strlcpy strlcat strcat strncat strcmp strncmp strchr \
    strrchr strstr strdup strndup \
    puts putchar putc fputc fputs fwrite printf fprintf sprintf snprintf vsprintf vsnprintf iprintf fiprintf \
    siprintf fputc_unlocked fputs_unlocked fwrite_unlocked \
    fegetenv fesetenv fegetmode fesetmode fegetround fesetround";

/// Each also has a form that ends in `f`, `l` or `f128`.
const MATH: &str = "\
    sqrt cbrt sin cos tan asin acos atan atan2 sinh cosh tanh sincos sincospi exp exp2 exp10 expm1 log log2 \
    log10 log1p pow ldexp frexp modf scalbn fmod remainder fma fabs copysign floor ceil trunc round roundeven \
    rint nearbyint lround llround lrint llrint fmin fmax fminimum fmaximum fminimum_num fmaximum_num fdim";

pub(super) fn is_used_by_name(name: &[u8]) -> bool {
    // `\01` turns off the target's own prefix, which is then written out.
    let unprefixed =
        |raw| <[u8]>::strip_prefix(raw, b"_").filter(|bare| is_c_library_symbol(bare)).unwrap_or(raw);
    let name = name.strip_prefix(b"\x01").map_or(name, unprefixed);
    PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes())) || is_c_library_symbol(name)
}

/// Whether it is one of those of the C library. This is for the command, and no part of the API.
#[doc(hidden)]
pub fn is_c_library_symbol(name: &[u8]) -> bool {
    static WORDS: LazyLock<ahash::AHashSet<Vec<u8>>> = LazyLock::new(|| {
        let math = itertools::iproduct!(MATH.split(' '), ["", "f", "l", "f128"])
            .map(|(stem, suffix)| format!("{stem}{suffix}"));
        NAMES.split(' ').map(String::from).chain(math).map(String::into_bytes).collect()
    });
    WORDS.contains(name)
}
