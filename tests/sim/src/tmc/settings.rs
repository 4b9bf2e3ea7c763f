//! What a test can change about the service.

use std::time::Duration;

/// Lifetimes, the lengths of phases, and switches. A length applies to work that starts later.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Of access and ID tokens, in whole seconds. Two minutes.
    pub token_lifetime: Duration,
    /// The `expires_in` to claim in the place of the true one, so that tokens die unforeseen.
    pub claimed_lifetime: Option<Duration>,
    /// From a cluster's POST until its own object goes from CREATING to UPDATING. 100 ms.
    pub set_up_time: Duration,
    /// From the POST until the cluster is READY; the generic view is CREATING till then. 300 ms.
    pub create_time: Duration,
    /// From then until it is HEALTHY. 100 ms.
    pub health_time: Duration,
    /// From then, or from its own POST if that is later, until a pool is READY. 150 ms.
    pub pool_time: Duration,
    /// From the cluster's READY until the kubeconfig's. 200 ms.
    pub kubeconfig_time: Duration,
    /// For how long the old phase still shows after a change or a DELETE. 200 ms.
    pub lag: Duration,
    /// For how long UPGRADING, UPDATING or RESIZING then shows. 3 s.
    pub rollout_time: Duration,
    /// For how long DELETING then shows. 300 ms.
    pub delete_time: Duration,
    /// From a namespace's POST until it is READY. Its secrets and policy give 404 till then. 100 ms.
    pub namespace_time: Duration,
    /// For how long a deleted namespace keeps its workspace in use. 100 ms.
    pub namespace_delete_time: Duration,
    /// From a cluster's READY until it names its package namespace. 300 ms.
    pub package_time: Duration,
    /// A cluster stays CREATING until it has a pool.
    pub creating_until_pool: bool,
    /// A change of phase raises `resourceVersion`, as a write does.
    pub status_bumps_version: bool,
    /// So many of the next PUTs find that `resourceVersion` has just risen, and get 409 if they
    /// hold one.
    pub conflicts: usize,
    /// A PUT that changes nothing gets 400 `nothing to update`.
    pub refuse_unchanged: bool,
    /// Enabling continuous delivery or Helm again gets 409, not 200.
    pub repeated_enabling_conflicts: bool,
    /// A PATCH of a policy is refused if it adds a binding that exists, deletes one that does not,
    /// or overlaps another PATCH.
    pub strict_policies: bool,
    /// The organisation's policy is listed before that of any other scope. On.
    pub lists_inherited_policies: bool,
    /// The most items in one reply to a list. 100.
    pub page_size: usize,
}

impl Default for Settings {
    fn default() -> Self {
        let ms = Duration::from_millis;
        Self {
            token_lifetime: Duration::from_secs(120),
            claimed_lifetime: None,
            set_up_time: ms(100),
            create_time: ms(300),
            health_time: ms(100),
            pool_time: ms(150),
            kubeconfig_time: ms(200),
            lag: ms(200),
            rollout_time: ms(3000),
            delete_time: ms(300),
            namespace_time: ms(100),
            namespace_delete_time: ms(100),
            package_time: ms(300),
            creating_until_pool: false,
            status_bumps_version: false,
            conflicts: 0,
            refuse_unchanged: false,
            repeated_enabling_conflicts: false,
            strict_policies: false,
            lists_inherited_policies: true,
            page_size: 100,
        }
    }
}
