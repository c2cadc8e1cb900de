//! The thread that starts a cell, watches it against its limits, and clears it away.

use std::{
    io::Read,
    os::fd::OwnedFd,
    sync::Arc,
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags},
    process::{Pid, PidfdFlags, Resource, Signal},
};
use tokio::sync::{oneshot, watch};

use crate::{
    Call, Cause, Error, Result,
    broker::files::Files,
    native::{
        linux::{
            cgroup::Cgroup,
            fate::Fate,
            fuse::Served,
            net::{Sockets, Wiring},
            start::{self, Plan},
            usage::Watch,
        },
        program::cannot_be_made,
    },
    tools::{Charge, Quantity, over_limit},
};

const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
/// A pause is this many times as long as the look before it, so that watching many processes takes little of a core.
const PAUSE_PER_LOOK: u32 = 10;

const LEFT_RUNNING: &str = "programs that it left running were stopped, and the files that they were writing put back: \
                            a cell ends with its command, so `wait` for them or `kill` them";

pub(super) struct Keeper {
    pub call: Call,
    pub fate: Arc<Fate>,
    pub wiring: Wiring,
    /// Told when the cell's first process runs.
    pub ready: Option<oneshot::Sender<Sockets>>,
    pub _counted: watch::Receiver<()>,
}

/// What has come over the line: from bubblewrap, the number of the first process, and then that one's own words.
#[derive(Default)]
struct Heard {
    text: String,
    first: Option<(Pid, OwnedFd)>,
}

impl Keeper {
    /// `ended` gets None if bubblewrap failed by itself.
    pub fn keep(mut self, mut plan: Plan, files: Files, ended: oneshot::Sender<Result<Option<i32>>>) {
        let started = self.limit(&mut plan).and_then(|()| start::start(plan));
        let started = match started {
            Ok(started) => started,
            Err(error) => return drop(ended.send(Err(error))),
        };
        let mut heard = Heard::default();
        let sockets = self.wiring.connect(started.sockets);
        let served =
            sockets.and_then(|sockets| Ok((sockets, Served::start(started.fuse, files, &self.call, &self.fate)?)));
        let served = match served {
            Ok((sockets, served)) => {
                self.watch(&mut heard, sockets);
                Some(served)
            }
            // The mount is gone, so bubblewrap has already ended, and its own words say why.
            Err(error) if error.kind() == std::io::ErrorKind::NotConnected => None,
            Err(error) => {
                self.fate.fail(cannot_be_made(&format!("its files and network cannot be served: {error}")));
                None
            }
        };

        self.fate.check_memory();
        let (alone, with_others) = (heard.exit_code("ended"), heard.exit_code("left"));
        if with_others.is_some() {
            self.call.suggest(LEFT_RUNNING.into());
            self.fate.stop();
        }
        if self.fate.is_stopped() {
            heard.kill(started.pid);
        }
        // With no other process left there is nothing to wait for, and taking the namespaces down is slow.
        let reaped = if alone.is_none() { start::reap(started.pid) } else { None };
        let exit_code = alone.or(with_others).or(reaped).filter(|_| heard.has("ready"));
        self.fate.check_memory();
        if let Some(served) = &served {
            served.end(!self.fate.is_stopped(), exit_code == Some(0));
        }
        let Self { call, fate, ready, _counted, .. } = self;
        drop((call, ready));
        let _ = ended.send(fate.failure().map_or(Ok(exit_code), Err));
        if alone.is_some() {
            start::reap(started.pid);
        }
        if let Some(served) = served {
            served.join();
        }
        drop(fate);
    }

    /// These stop a flood between two looks. They leave room for the look that then ends the call and names the limit.
    fn limit(&self, plan: &mut Plan) -> Result<()> {
        let limits = self.call.grant().limits();
        let tasks = limits.handles.saturating_mul(2).saturating_add(16);
        let descriptors = limits.handles.saturating_mul(4).saturating_add(16);
        plan.limits = vec![(Resource::Nproc, tasks), (Resource::Nofile, descriptors), (Resource::Core, 1)];
        if let Some(cgroup) = Cgroup::new(limits.memory.0, tasks) {
            plan.cgroups =
                cgroup.doors().map_err(|error| cannot_be_made(&format!("its cgroup does not open: {error}")))?;
            let _ = self.fate.cgroup.set(cgroup);
        }
        Ok(())
    }

    /// Until the first process has told its exit code or has gone, or the cell is stopped.
    fn watch(&mut self, heard: &mut Heard, sockets: Sockets) {
        let (mut sockets, mut watch) = (Some(sockets), None);
        let mut memory = (Charge::new(self.call.meter(), Quantity::Memory), 0);
        let began = Instant::now();
        let mut next_look = began + SHORTEST_PAUSE;
        while heard.exit_code("ended").or(heard.exit_code("left")).is_none() && heard.listen(&self.fate, next_look) {
            if heard.has("ready") {
                self.ready.take().zip(sockets.take()).map(|(ready, sockets)| ready.send(sockets));
            }
            let now = Instant::now();
            if now < next_look {
                continue;
            }
            if watch.is_none() && heard.has("ready") {
                watch = heard.first.as_ref().map(|(first, _)| Watch::new(*first));
            }
            if let Err(error) = self.look(watch.as_ref(), &mut memory, heard) {
                self.fate.fail(error);
            }
            // Where the kernel holds the limits, a cell that lasts, as a server's does, need not keep us awake.
            let by_age = self.fate.cgroup.get().map(|_| (began.elapsed() / 100).min(LONGEST_PAUSE)).unwrap_or_default();
            next_look = now + SHORTEST_PAUSE.max(now.elapsed() * PAUSE_PER_LOOK).max(by_age);
        }
    }

    /// `memory` is the charge, and the most that has been seen.
    fn look(&self, watch: Option<&std::io::Result<Watch>>, memory: &mut (Charge, u64), heard: &Heard) -> Result<()> {
        self.call.check_time()?;
        self.fate.check_memory();
        let limits = self.call.grant().limits();
        let usage = match watch.map(|watch| {
            watch.as_ref().map_err(ToString::to_string)?.measure(limits.memory.0).map_err(|error| error.to_string())
        }) {
            None => return Ok(()),
            Some(Ok(usage)) => usage,
            Some(Err(_)) if heard.first_ends_soon() => return Ok(()),
            Some(Err(why)) => {
                return Err(Error::failed(Cause::Host, format!("the cell's processes cannot be watched: {why}")));
            }
        };
        if usage.tasks > limits.handles {
            return Err(over_limit(Cause::Handles, &format!("{} processes and threads", limits.handles)));
        }
        memory.1 = memory.0.grow(usage.memory.saturating_sub(memory.1))?;
        Ok(())
    }
}

impl Heard {
    /// False once the line is shut.
    fn listen(&mut self, fate: &Fate, until: Instant) -> bool {
        if !becomes_readable(&fate.line, until.saturating_duration_since(Instant::now())) {
            return true;
        }
        let mut bytes = [0; 1024];
        let Ok(count @ 1..) = (&fate.line).read(&mut bytes) else { return false };
        self.text += &String::from_utf8_lossy(&bytes[..count]);
        if self.first.is_none() {
            let number = self.text.split_once("\"child-pid\": ").and_then(|(_, rest)| rest.split_once([',', '\n']));
            let first = number.and_then(|(number, _)| Pid::from_raw(number.parse().ok()?));
            self.first = first.and_then(|pid| Some((pid, rustix::process::pidfd_open(pid, PidfdFlags::empty()).ok()?)));
        }
        true
    }

    fn has(&self, word: &str) -> bool {
        self.text.lines().any(|line| line == word)
    }

    /// The last line has it, after this word.
    fn exit_code(&self, word: &str) -> Option<i32> {
        self.text.strip_suffix('\n')?.lines().last()?.strip_prefix(word)?.trim().parse().ok()
    }

    fn first_ends_soon(&self) -> bool {
        self.first.as_ref().is_none_or(|(_, first)| becomes_readable(first, Duration::from_millis(100)))
    }

    /// Through the first process if it can, so that bubblewrap is there to reap it. Until then, both are in one group.
    fn kill(&self, bubblewrap: Pid) {
        match &self.first {
            Some((_, first)) => drop(rustix::process::pidfd_send_signal(first, Signal::KILL)),
            None => drop(rustix::process::kill_process_group(bubblewrap, Signal::KILL)),
        }
    }
}

fn becomes_readable(descriptor: &impl std::os::fd::AsFd, within: Duration) -> bool {
    let patience = within.try_into().ok();
    rustix::event::poll(&mut [PollFd::new(descriptor, PollFlags::IN)], patience.as_ref()).is_ok_and(|ready| ready > 0)
}
