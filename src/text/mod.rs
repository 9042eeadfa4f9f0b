//! LLVM's text format: lexer, parser and printer.
