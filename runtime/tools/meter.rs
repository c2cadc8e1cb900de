//! Counting what calls spend. A nested call spends its callers' allowance too, and a call its session's and host's.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use crate::{ByteSize, Cause, Error, FlagLimit, Limits, Remedy, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quantity {
    Memory,
    Handles,
    Output,
    Written,
    Files,
    Calls,
    Http,
}

impl Quantity {
    /// The error for going past `limit`.
    pub fn exceeded(self, limit: u64) -> Error {
        let (cause, limit) = self.in_words(limit);
        over_limit(cause, &limit)
    }

    fn in_words(self, limit: u64) -> (Cause, String) {
        let bytes = ByteSize(limit);
        match self {
            Self::Memory => (Cause::Memory, format!("{bytes} of memory")),
            Self::Handles => (Cause::Handles, format!("{limit} open handles")),
            Self::Output => (Cause::Output, format!("{bytes} of output")),
            Self::Written => (Cause::Written, format!("{bytes} written")),
            Self::Files => (Cause::Files, format!("{limit} files made")),
            Self::Calls => (Cause::Calls, format!("{limit} nested calls")),
            Self::Http => (Cause::Http, format!("{bytes} of HTTP bodies")),
        }
    }
}

pub(crate) fn over_limit(cause: Cause, limit: &str) -> Error {
    let error = Error::limit(cause, format!("the call went past its limit of {limit}"));
    match cause {
        Cause::Time => to_raise(error, None, FlagLimit::Time, None),
        Cause::Memory => to_raise(error, None, FlagLimit::Memory, None),
        _ => error.hint(format!("raise it with `limits.{}` in the policy", cause.code())),
    }
}

/// With a skill, for that skill alone. With the present limits, the hint has a value that can be pasted.
pub(super) fn to_raise(error: Error, skill: Option<String>, limit: FlagLimit, present: Option<&Limits>) -> Error {
    const FACTOR: u64 = 4;
    let to = present.map(|limits| match limit {
        FlagLimit::Time => format!("{}s", (limits.time.0.as_secs() * FACTOR).clamp(30, 7 * 86_400)),
        FlagLimit::Memory => ByteSize((limits.memory.0 * FACTOR).max(Limits::default().memory.0)).to_string(),
    });
    let (is_rule, key) = (skill.is_some(), error.cause.code());
    error.remedy(Remedy::RaiseLimit { skill, limit, to }, |how| match is_rule {
        true => format!("the operator can raise it with {how}"),
        false => format!("raise it with {how} or `limits.{key}` in the policy"),
    })
}

#[derive(Debug)]
pub(crate) struct Meter {
    above: Option<Arc<Meter>>,
    /// For a session or host: whose it is. These count only what is given back, that is memory and handles.
    shared_by: Option<&'static str>,
    limits: [u64; 7],
    used: [AtomicU64; 7],
}

impl Meter {
    pub fn shared(by: &'static str, above: Option<Arc<Meter>>, memory: u64, handles: u64) -> Arc<Self> {
        Arc::new(Self {
            above,
            shared_by: Some(by),
            limits: [memory, handles, 0, 0, 0, 0, 0],
            used: Default::default(),
        })
    }

    pub fn for_call(above: &Arc<Meter>, limits: &Limits) -> Arc<Self> {
        let limits = [
            limits.memory.0,
            limits.handles,
            limits.output.0,
            limits.written.0,
            limits.files,
            limits.calls,
            limits.http.0,
        ];
        Arc::new(Self { above: Some(above.clone()), shared_by: None, limits, used: Default::default() })
    }

    fn chain(&self, quantity: Quantity) -> impl Iterator<Item = &Meter> {
        let given_back = matches!(quantity, Quantity::Memory | Quantity::Handles);
        std::iter::successors(Some(self), |meter| meter.above.as_deref())
            .take_while(move |meter| given_back || meter.shared_by.is_none())
    }

    /// Spend, or spend nothing and name the limit.
    pub fn spend(&self, quantity: Quantity, amount: u64) -> Result<()> {
        let slot = quantity as usize;
        for (level, meter) in self.chain(quantity).enumerate() {
            // A call whose memory the operator has raised may have that much, alone if need be.
            let raised = meter.shared_by.is_some()
                && quantity == Quantity::Memory
                && self.limits[slot] > Limits::default().memory.0;
            let limit = if raised { meter.limits[slot].max(self.limits[slot]) } else { meter.limits[slot] };
            if meter.used[slot]
                .fetch_update(Relaxed, Relaxed, |used| used.checked_add(amount).filter(|used| *used <= limit))
                .is_err()
            {
                self.chain(quantity).take(level).for_each(|meter| _ = meter.used[slot].fetch_sub(amount, Relaxed));
                let Some(by) = meter.shared_by else { return Err(quantity.exceeded(limit)) };
                let (cause, limit) = quantity.in_words(limit);
                let message = format!("the calls of this {by} went past their limit of {limit}");
                return Err(Error::limit(cause, message).hint("try again when fewer are running"));
            }
        }
        Ok(())
    }
}

/// Memory or handles that are given back when this is dropped.
pub(crate) struct Charge {
    meter: Arc<Meter>,
    quantity: Quantity,
    amount: u64,
}

impl Charge {
    pub fn new(meter: &Arc<Meter>, quantity: Quantity) -> Self {
        Self { meter: meter.clone(), quantity, amount: 0 }
    }

    pub fn of(meter: &Arc<Meter>, quantity: Quantity, amount: u64) -> Result<Self> {
        let mut charge = Self::new(meter, quantity);
        charge.grow(amount)?;
        Ok(charge)
    }

    pub fn grow(&mut self, amount: u64) -> Result<u64> {
        self.meter.spend(self.quantity, amount)?;
        self.amount += amount;
        Ok(self.amount)
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.meter
            .chain(self.quantity)
            .for_each(|meter| _ = meter.used[self.quantity as usize].fetch_sub(self.amount, Relaxed));
    }
}
