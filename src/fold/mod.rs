//! What each operation means on constants, written once.
