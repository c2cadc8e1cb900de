use std::path::PathBuf;

use serde_json::json;

use crate::{
    Cause, Error, Result,
    base::embedded,
    cli::{
        common::{Common, own_program, text_or_stdin},
        output,
        progress::{self, Spinner},
    },
    conformance::{CANARY_VARIABLE, Case, Cell, Runner, adapter, report},
};

#[derive(clap::Args)]
pub(super) struct Conformance {
    /// Only the cases whose names hold this
    filter: Option<String>,
    /// Only the cases of this promise
    #[arg(long, value_name = "NUMBER")]
    promise: Option<usize>,
    /// Put the cell-level cases to another runtime's adapter. `stock` is a plain wasmtime-wasi embedding
    #[arg(long, value_name = "COMMAND")]
    runtime: Option<String>,
    /// Only in this kind of cell. With --runtime, the default is wasm
    #[arg(long)]
    cell: Option<Cell>,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Run the cases in this folder in place of the built-in ones. They can do all that you can
    #[arg(long, value_name = "DIR")]
    cases: Option<PathBuf>,
    /// Stop at the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Be the stock adapter: answer one request on standard input
    #[arg(long)]
    stock_adapter: bool,
}

impl Conformance {
    pub fn run(self, common: &Common) -> Result<u8> {
        if self.stock_adapter {
            let request = serde_json::from_str(&text_or_stdin("-".into())?)
                .map_err(|error| Error::invalid(Cause::Adapter, error.to_string()))?;
            return output::json(&adapter::stock(&request));
        }
        let mut cases = Case::load(self.cases.as_deref())?;
        cases.retain(|case| {
            self.promise.is_none_or(|promise| case.promise == promise)
                && self.filter.as_ref().is_none_or(|text| case.name.contains(text))
        });
        let only = self.cell.or(self.runtime.as_ref().map(|_| Cell::Wasm));
        let cells = [Cell::Wasm, Cell::Native].into_iter().filter(|cell| only.is_none_or(|only| only == *cell));
        let cases: Vec<_> = cells
            .flat_map(|cell| cases.iter().filter(move |case| case.is_for(cell)).map(move |case| (case, cell)))
            .collect();
        if cases.is_empty() {
            return Err(Error::invalid(Cause::Usage, "no case matches"));
        }
        let program = own_program()?;
        let adapter = self.runtime.as_deref().map(|command| match command {
            "stock" => Ok(vec![program.to_string_lossy().into(), "conformance".into(), "--stock-adapter".into()]),
            _ => shlex::split(command).ok_or_else(|| Error::invalid(Cause::Usage, "--runtime has an unclosed quote")),
        });
        set_canary_variable();
        let (mut runner, spinner) = (Runner::new(program.clone(), adapter.transpose()?)?, Spinner::start("Starting"));
        let runtime = tokio::runtime::Runtime::new().map_err(|error| Error::failed(Cause::Host, error.to_string()))?;
        if cases.iter().any(|(_, cell)| *cell == Cell::Native) {
            match runtime.block_on(runner.prepare_native()) {
                Err(error) if only.is_none() => {
                    output::note("warning", &format!("NOT RUN: the native cases, since {}", error.with_hint()))
                }
                prepared => prepared?,
            }
        }
        let (mut verdicts, mut mistake) = (Vec::new(), None);
        for (number, (case, cell)) in cases.iter().enumerate() {
            progress::say(&format!("{number}/{} {}", cases.len(), case.name));
            match runtime.block_on(runner.run(case, *cell)) {
                Ok(verdict) => verdicts.push(verdict),
                Err(error) => mistake = Some(error),
            }
            if mistake.is_some() || (self.fail_fast && verdicts[number].failure.is_some()) {
                break;
            }
        }
        drop(spinner);
        runtime.shutdown_background();
        self.junit.iter().try_for_each(|file| embedded::put(file, report::junit(&verdicts).as_bytes()))?;
        let [passed, failed, apart] =
            ["passed", "failed", "not-applicable"].map(|status| report::count(&verdicts, None, status));
        if let Some(mistake) = mistake {
            // With --json, the error is the one thing on standard output.
            if !common.json && !verdicts.is_empty() {
                output::report(&report::table(&verdicts))?;
            }
            return Err(mistake);
        }
        output::either(
            common.json,
            &json!({"passed": passed, "failed": failed, "not_applicable": apart, "cases": verdicts}),
            || report::table(&verdicts),
        )?;
        Ok((failed > 0).into())
    }
}

#[allow(unsafe_code, reason = "a variable of the host's is what the cases are about")]
fn set_canary_variable() {
    // SAFETY: the command has started no thread yet.
    unsafe { std::env::set_var(CANARY_VARIABLE, "canary") };
}
