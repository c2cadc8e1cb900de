use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use parking_lot::{RwLock, RwLockUpgradableReadGuard};

use crate::{
    Cause, Home, Result,
    host::{settings::Settings, stamps::Stamps, world::World},
};

/// The skills, the policy and the engine. It is cheap to clone, and all use goes through its [`Session`](crate::Session)s.
#[derive(Clone)]
pub struct Host(pub(super) Arc<HostParts>);

pub(super) struct HostParts {
    pub settings: Settings,
    #[cfg(feature = "sandbox")]
    pub runtime: super::runtime::Runtime,
    #[cfg(feature = "embeddings")]
    pub embeddings: crate::search::embeddings::Loader,
    pub world: RwLock<Arc<World>>,
    reloads: AtomicU64,
}

impl Host {
    pub(super) fn new(
        settings: Settings,
        #[cfg(feature = "sandbox")] options: super::runtime::Options,
    ) -> Result<Self> {
        let host = Self(Arc::new(HostParts {
            #[cfg(feature = "sandbox")]
            runtime: super::runtime::Runtime::new(&settings, options)?,
            world: RwLock::new(Arc::new(World::refusing(crate::Error::invalid(
                Cause::Policy,
                "the policy has not been read",
            )))),
            #[cfg(feature = "embeddings")]
            embeddings: Default::default(),
            reloads: AtomicU64::new(0),
            settings,
        }));
        host.reload().map(|()| host)
    }

    pub fn home(&self) -> &Home {
        &self.0.settings.home
    }

    /// Read the skills and the policy again. If that fails, every session is refused until it succeeds:
    /// the old policy may allow what the operator was just taking away.
    pub fn reload(&self) -> Result<()> {
        self.replace_world(self.0.world.upgradable_read())
    }

    /// Reload if the operator has granted or revoked anything since the last time.
    pub(super) fn catch_up(&self) {
        if self.0.world.read().stamps.are_current() {
            return;
        }
        let current = self.0.world.upgradable_read();
        // Another call may have done it meanwhile. After a failure, the new world refuses everything and says why.
        if !current.stamps.are_current() {
            let _ = self.replace_world(current);
        }
    }

    /// The lock is held throughout, so that a slow reload cannot put back what a later one has replaced.
    fn replace_world(&self, current: RwLockUpgradableReadGuard<'_, Arc<World>>) -> Result<()> {
        let stamps = Stamps::take(self.0.settings.decision_files());
        let loaded = World::load(
            &self.0.settings,
            #[cfg(feature = "sandbox")]
            &self.0.runtime,
        );
        let verdict = loaded.as_ref().map(drop).map_err(Clone::clone);
        let mut world = loaded.unwrap_or_else(World::refusing);
        world.stamps = stamps;
        *RwLockUpgradableReadGuard::upgrade(current) = Arc::new(world);
        self.0.reloads.fetch_add(1, Ordering::Relaxed);
        verdict
    }

    /// How often it has read the skills and the policy.
    pub(crate) fn reloads(&self) -> u64 {
        self.0.reloads.load(Ordering::Relaxed)
    }

    /// Why everything is refused, if it is.
    pub(crate) fn fault(&self) -> Option<crate::Error> {
        self.world().authority().err()
    }

    /// Whether a file that the host has read may have changed since. It takes a few `stat` calls for each skill.
    pub fn is_stale(&self) -> bool {
        self.world().is_stale()
    }

    pub(super) fn world(&self) -> Arc<World> {
        self.0.world.read().clone()
    }
}
