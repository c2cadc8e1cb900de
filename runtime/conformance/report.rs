use crate::{
    base::text,
    conformance::{Cell, PROMISES, Verdict},
};

pub(crate) fn count(verdicts: &[Verdict], promise: Option<usize>, status: &str) -> usize {
    verdicts
        .iter()
        .filter(|verdict| verdict.status == status && promise.is_none_or(|promise| verdict.promise == promise))
        .count()
}

pub(crate) fn table(verdicts: &[Verdict]) -> String {
    let mut out = String::new();
    for verdict in verdicts {
        out.extend(
            verdict
                .failure
                .iter()
                .map(|why| format!("FAILED {}\n    {}\n", text::one_line(&verdict.title()), text::one_line(why))),
        );
    }
    out += &format!("{:58}{:>12}{:>12}\n", "Promise: cases passed", "wasm", "native");
    for (number, promise) in (1..).zip(PROMISES) {
        let [wasm, native] = [Cell::Wasm, Cell::Native].map(|cell| {
            let own = || verdicts.iter().filter(|verdict| verdict.cell == cell && verdict.promise == number);
            let [passed, failed] =
                ["passed", "failed"].map(|status| own().filter(|verdict| verdict.status == status).count());
            if passed + failed == 0 { "-".into() } else { format!("{passed} of {}", passed + failed) }
        });
        out += &format!("{number:>2}  {promise:54}{wasm:>12}{native:>12}\n");
    }
    let [passed, failed, apart] = ["passed", "failed", "not-applicable"].map(|status| count(verdicts, None, status));
    out + &format!("{passed} passed, {failed} failed, {apart} not applicable\n")
}

impl Verdict {
    fn title(&self) -> String {
        if self.cell == Cell::Native { format!("{}, in a native cell", self.name) } else { self.name.clone() }
    }
}

pub(crate) fn junit(verdicts: &[Verdict]) -> String {
    let escape = |text: &str| text::visible(text).replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    let mut out =
        String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"skillcell conformance\">\n");
    for (number, promise) in (1..).zip(PROMISES) {
        let own: Vec<_> = verdicts.iter().filter(|verdict| verdict.promise == number).collect();
        let [failed, skipped] = ["failed", "not-applicable"].map(|status| count(verdicts, Some(number), status));
        out += &format!(
            "<testsuite name=\"{number}. {}\" tests=\"{}\" failures=\"{failed}\" skipped=\"{skipped}\">\n",
            escape(promise),
            own.len()
        );
        for verdict in own {
            let inside = match (&verdict.failure, verdict.status) {
                (Some(why), _) => format!("<failure message=\"{}\"/>", escape(why)),
                (None, "passed") => String::new(),
                _ => "<skipped message=\"it does not apply to this runtime or machine\"/>".into(),
            };
            out += &format!(
                "<testcase classname=\"promise-{number}\" name=\"{}\" time=\"{:.3}\">{inside}</testcase>\n",
                escape(&verdict.title()),
                verdict.seconds
            );
        }
        out += "</testsuite>\n";
    }
    out + "</testsuites>\n"
}
