use std::sync::{Arc, OnceLock};

use crate::{
    Access, GrantSummary, Limits, Need, Permission, Refuser, ToolGlob,
    policy::{
        Narrowing, Place, Refusal, ToolFacts,
        denial::{Advice, NOTHING},
        layer::{Layer, Missing, Party},
    },
    terms::{
        reserved::{self, Reserved},
        split_name,
    },
};

/// What one skill may do: its request, the policy and its callers' grants, all at once.
///
/// A grant is a conjunction. Narrowing adds conditions and removes none, so it cannot widen.
#[derive(Clone, Debug)]
pub struct Grant(Arc<Conditions>);

#[derive(Debug)]
struct Conditions {
    bans: Arc<Bans>,
    /// The holder's own layers, then its callers'.
    layers: Vec<Arc<Layer>>,
    own: usize,
    limits: Limits,
    reach: OnceLock<Vec<(Place, Access)>>,
    summary: OnceLock<GrantSummary>,
}

/// What beats every allow.
#[derive(Debug, Default)]
pub(super) struct Bans {
    pub denied: Vec<Place>,
    /// Each with the most that may be done there, and why.
    pub protected: Vec<(Place, Access, &'static str)>,
    pub tools: Vec<ToolGlob>,
    pub servers: Option<Vec<String>>,
    pub sensitive: Vec<ToolGlob>,
    /// The project and the user's home folder, resolved. They bound what a question may offer.
    pub project: String,
    pub user: Option<String>,
}

impl Grant {
    pub(super) fn new(bans: Arc<Bans>, layers: Vec<Layer>, limits: Limits) -> Self {
        let layers: Vec<_> = layers.into_iter().map(Arc::new).collect();
        Self::with(bans, layers.len(), layers, limits)
    }

    fn with(bans: Arc<Bans>, own: usize, layers: Vec<Arc<Layer>>, limits: Limits) -> Self {
        Self(Arc::new(Conditions { bans, layers, own, limits, reach: OnceLock::new(), summary: OnceLock::new() }))
    }

    /// This grant when used on behalf of `caller`, which comes from the same host.
    pub(crate) fn under(&self, caller: &Grant) -> Self {
        let layers = [&self.0.layers[..], &caller.0.layers].concat();
        Self::with(self.0.bans.clone(), self.0.own, layers, self.0.limits.lower(caller.0.limits))
    }

    pub(crate) fn narrowed(&self, narrowing: Narrowing) -> Self {
        let limits = self.0.limits.at_most(&narrowing.limits);
        self.under(&Self::new(self.0.bans.clone(), vec![Layer::narrowing(narrowing)], limits))
    }

    /// This grant in the hands of a tool that calls itself read-only.
    pub(crate) fn read_only(&self, tool: &str) -> Self {
        let layer = Layer { files: Access::Read, read_only_tools: true, ..Layer::open(Party::ReadOnly(tool.into())) };
        let layers = [&[Arc::new(layer)], &self.0.layers[..]].concat();
        Self::with(self.0.bans.clone(), self.0.own + 1, layers, self.0.limits)
    }

    /// Whether the two are one and the same.
    pub(crate) fn is(&self, other: &Grant) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// The grant as lists, for people and logs.
    pub fn summary(&self) -> &GrantSummary {
        self.0.summary.get_or_init(|| GrantSummary::of(self))
    }

    pub(super) fn layers(&self) -> impl Iterator<Item = &Layer> + Clone {
        self.0.layers.iter().map(|layer| &**layer)
    }

    /// Without its callers'.
    pub(super) fn own_layers(&self) -> impl Iterator<Item = &Layer> {
        self.layers().take(self.0.own)
    }

    pub(super) fn bans(&self) -> &Bans {
        &self.0.bans
    }

    /// With each layer replaced, or left out.
    pub(super) fn with_layers(&self, change: impl Fn(&Arc<Layer>) -> Option<Arc<Layer>>) -> Self {
        let (own, above) = self.0.layers.split_at(self.0.own);
        let mut layers: Vec<_> = own.iter().filter_map(&change).collect();
        let own = layers.len();
        layers.extend(above.iter().filter_map(change));
        Self::with(self.0.bans.clone(), own, layers, self.0.limits)
    }

    /// Whether a layer is the policy's for the skill that holds this grant. It comes twice if the skill calls itself.
    pub(super) fn is_holders_policy(&self, layer: &Layer) -> bool {
        let holder = self.own_layers().find_map(Layer::policy_of);
        holder.is_some() && layer.policy_of() == holder
    }

    /// Ask every layer. Of several that refuse, the one that no flag could move speaks.
    pub(super) fn ask<'a>(
        &self,
        allows: impl Fn(&Layer) -> bool,
        missing: impl FnOnce() -> Missing<'a>,
    ) -> Result<(), Refusal> {
        let mut refusing = self.layers().enumerate().filter(|(_, layer)| !allows(layer));
        let Some((index, layer)) = refusing.clone().min_by_key(|(_, layer)| layer.is_policy()) else { return Ok(()) };
        let mut missing = missing();
        let need = missing.need.take().filter(|_| refusing.all(|(_, layer)| self.is_holders_policy(layer)));
        let mut refusal = Refusal { need: need.map(Box::new), ..layer.refusal(index >= self.0.own, missing) };
        if let Advice::Allow { commands, .. } = &mut refusal.advice {
            *commands = self.lacks_rules();
        }
        Err(refusal)
    }

    /// `path` is absolute, tidy and in its resolved spelling.
    pub(crate) fn check_path(&self, path: &str, need: Access) -> Result<(), Refusal> {
        let bans = self.bans();
        if let Some((_, _, why)) = bans.protected.iter().find(|(place, most, _)| *most < need && place.contains(path)) {
            return Err(Refusal::never(why));
        }
        if let Some(place) = bans.denied.iter().find(|place| place.contains(path)) {
            let advice = format!("{NOTHING} while `deny.paths` in the policy has {}", place.real);
            return Err(Refusal::new(Refuser::Policy, "the policy denies it", advice));
        }
        let missing = || match need {
            Access::Write => Missing {
                permission: Permission::Write,
                value: path,
                entry: "write",
                need: Some(Need::Write(path.into())),
            },
            _ => Missing {
                permission: Permission::Read,
                value: path,
                entry: "read",
                need: Some(Need::Read(path.into())),
            },
        };
        let asked = self.ask(|layer| layer.allows_path(path, need), missing);
        asked.map_err(|refusal| {
            let granted = self.reach().iter().filter(|(_, access)| *access >= need);
            let around = granted.filter_map(|(place, _)| Some((place.rest(path)?, place.ignores_case)));
            let nearest = around.min_by_key(|(rest, _)| rest.len());
            match nearest.and_then(|(rest, ignores_case)| reserved::of_path(path, rest, ignores_case)) {
                Some((Reserved::Sealed, name)) => {
                    refusal.because(format!("`{name}` is sealed unless the policy names it"))
                }
                Some((Reserved::ReadOnly, name)) if need == Access::Write => {
                    refusal.because(format!("`{name}` is read-only unless the policy names it"))
                }
                _ => refusal,
            }
        })
    }

    /// Whether something that beats every allow closes this path, as it does all below it.
    pub(crate) fn is_closed(&self, path: &str) -> bool {
        self.closed().any(|place| place.contains(path))
    }

    pub(crate) fn closed(&self) -> impl Iterator<Item = &Place> {
        let protected = self.bans().protected.iter().filter(|(_, most, _)| *most == Access::None);
        protected.map(|(place, ..)| place).chain(&self.bans().denied)
    }

    /// Whether its programs may be the machine's own.
    pub(crate) fn check_native(&self) -> Result<(), Refusal> {
        self.ask(
            |layer| layer.native,
            || Missing { permission: Permission::Native, value: "", entry: "true", need: Some(Need::Native) },
        )
    }

    /// Whether a granted place gives this access. A repository's folder is written only inside.
    pub(super) fn opens(&self, place: &Place, need: Access) -> bool {
        let inside_repository = || self.check_path(&format!("{}/index", place.real), need).is_ok();
        self.check_path(&place.real, need).is_ok() || (reserved::is_repository(&place.real) && inside_repository())
    }

    /// Moving a folder moves all below it, out from under any rule that names a path there.
    pub(crate) fn check_move(&self, path: &str) -> Result<(), Refusal> {
        self.check_path(path, Access::Write)?;
        let bans = self.bans();
        let granted = self.layers().filter_map(|layer| layer.places.as_ref()).flatten().map(|(place, _)| place);
        let mut ruled = bans.denied.iter().chain(bans.protected.iter().map(|(place, ..)| place)).chain(granted);
        match ruled.find(|place| {
            [place.rest_from(path), place.spelled_rest_from(path)].iter().flatten().any(|way| !way.is_empty())
        }) {
            None => Ok(()),
            Some(place) => Err(Refusal::never(&format!("it lies above {}, which has a rule of its own", place.real))),
        }
    }

    /// The places that every layer lets it into, and what it may do there.
    pub(crate) fn reach(&self) -> &[(Place, Access)] {
        self.0.reach.get_or_init(|| {
            let most = self.layers().map(|layer| layer.files).min().unwrap_or(Access::Write);
            let mut lists = self.layers().filter_map(|layer| layer.places.as_ref());
            let first = lists.next().into_iter().flatten().map(|(place, access)| (place.clone(), most.min(*access)));
            lists.fold(first.filter(|(_, access)| *access > Access::None).collect(), |reach: Vec<_>, list| {
                let mut both = Vec::new();
                for ((one, access), (other, other_access)) in
                    reach.iter().flat_map(|one| list.iter().map(move |other| (one, other)))
                {
                    let deeper =
                        if other.contains(&one.real) { Some(one) } else { one.contains(&other.real).then_some(other) };
                    let entry = deeper.map(|place| (place.clone(), *access.min(other_access)));
                    both.extend(entry.filter(|entry| !both.contains(entry)));
                }
                both
            })
        })
    }

    /// The places that were named through a link, whose both spellings a cell may use.
    pub(crate) fn respelled(&self) -> impl Iterator<Item = &Place> {
        let places = self.layers().filter_map(|layer| layer.places.as_ref()).flatten().map(|(place, _)| place);
        places.filter(|place| place.real != place.spelled)
    }

    pub(crate) fn check_tool(&self, tool: ToolFacts<'_>) -> Result<(), Refusal> {
        let bans = self.bans();
        // In these two lists, reading a bare name widely errs on the safe side.
        let names = |glob: &&ToolGlob| {
            glob.matches(tool.name) || split_name(tool.name).is_some_and(|(_, bare)| glob.matches(bare))
        };
        if let Some(glob) = bans.tools.iter().find(names) {
            let advice = format!("{NOTHING} while `deny.tools` in the policy has `{glob}`");
            return Err(Refusal::new(Refuser::Policy, "the policy denies it", advice));
        }
        if tool.upstream {
            self.check_server(split_name(tool.name).map_or("", |(server, _)| server))?;
        }
        let tool = ToolFacts { sensitive: tool.sensitive || bans.sensitive.iter().any(|glob| names(&glob)), ..tool };
        let need = || tool.name.parse().ok().filter(|glob: &ToolGlob| glob.is_one_name()).map(Need::Tool);
        self.ask(
            |layer| layer.allows_tool(tool),
            || Missing { permission: Permission::Tool, value: tool.name, entry: tool.name, need: need() },
        )
    }

    pub(crate) fn check_server(&self, server: &str) -> Result<(), Refusal> {
        let lists = |servers: &Option<Vec<String>>| {
            servers.as_ref().is_none_or(|servers| servers.iter().any(|name| name == server))
        };
        if !lists(&self.bans().servers) {
            let advice = format!("add `{server}` to `servers` in the policy");
            return Err(Refusal::new(Refuser::Policy, "the policy does not allow its server", advice));
        }
        self.ask(
            |layer| lists(&layer.servers),
            || Missing { permission: Permission::Tool, value: server, entry: "the tool", need: None },
        )
    }

    /// Whether an `allowed-tools` entry for one of the host's own tools, such as `Bash(git:*)`, survives the policy.
    pub(crate) fn allows_host_tool(&self, entry: &ToolGlob) -> bool {
        let (whole, name) = (entry.as_str(), entry.as_str().split('(').next().unwrap_or_default());
        let covers = |glob: &ToolGlob| glob.matches(whole) || glob.matches(name);
        // An entry that is wider than a denied one would let that through.
        let touches =
            |glob: &ToolGlob| covers(glob) || entry.overlaps(glob) || glob.as_str().split('(').next() == Some(whole);
        let mut deciding =
            self.layers().filter(|layer| !matches!(layer.party, Party::Manifest(_) | Party::AllowedTools(_)));
        !self.bans().tools.iter().any(touches)
            && deciding.all(|layer| {
                !layer.read_only_tools && layer.tools.as_ref().is_none_or(|globs| globs.iter().any(covers))
            })
    }
}
