//! Has the linker use the functions of `system/src/c_library.rs`. Both components have this for their build script.

const WRAPPED: &str = "open close read write readv writev lseek readlink stat lstat fstat fstatat chmod fchmod exit";

fn main() {
    for function in WRAPPED.split(' ') {
        println!("cargo::rustc-link-arg-bins=--wrap={function}");
    }
    // A script's functions and substitutions nest on this stack.
    if std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "bash") {
        println!("cargo::rustc-link-arg-bins=-zstack-size={}", 5 << 20);
    }
}
