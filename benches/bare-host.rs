//! The floor for a whole process: map a compiled component, call it once, and print the result.
//! It is a program of its own so that it carries none of skillcell. The `speed` benchmark builds and runs it.

mod stock;

fn main() {
    let [_, compiled, tool, input] = &std::env::args().collect::<Vec<_>>()[..] else { return };
    // SAFETY: the benchmark has just compiled this file.
    #[expect(unsafe_code, reason = "loading compiled code")]
    let component = unsafe { wasmtime::component::Component::deserialize_file(&stock::engine(), compiled) }.unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    println!("{}", runtime.block_on(stock::Stock::new(&component).call(tool, input, None)));
}
