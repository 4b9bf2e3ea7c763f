//! `ephemeral "argocd_project_token"`.

use interlock::{Computed, Cx, Ephemeral, Model, Result, Secret, duration};

use super::project_token::annotate_error;
use super::renewal::check_lifetime;
use crate::ArgoCd;
use crate::api::{Entry, Holder, Keeper, Minted, Unrevoked, check_name};

/// A token for a role of a project, for one plan or one apply. It is in no plan or state file, and
/// is revoked when the run no longer needs it. The project must exist when the plan is made, unless
/// this depends on the resource that creates it.
#[derive(Model)]
pub struct RunToken {
    /// The project.
    #[tf(check = check_name)]
    project: String,
    /// The role, which the project must have.
    #[tf(check = check_name)]
    role: String,
    /// A note for the server's audit log.
    description: Option<String>,
    /// How long the token is valid at most, which matters if the run is killed.
    #[tf(default = "1h", check = check_lifetime)]
    expires_in: String,
    /// The token's id.
    id: Computed<String>,
    /// The token.
    jwt: Computed<Secret>,
    /// When it was issued, in Unix seconds.
    issued_at: Computed<String>,
    /// When it expires, in Unix seconds.
    expires_at: Computed<String>,
}

impl RunToken {
    fn holder(&self) -> Holder {
        Holder::Role { project: self.project.clone(), role: self.role.clone() }
    }
}

impl Ephemeral for RunToken {
    type Provider = ArgoCd;
    const TYPE_NAME: &str = "argocd_project_token";

    async fn open(mut self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let description = self.description.as_deref().unwrap_or_default();
        let lifetime = duration::parse(&self.expires_in)?.as_secs();
        let Minted { entry, jwt } = argo
            .api(cx)
            .await?
            .mint(cx, &self.holder(), description, lifetime, Keeper::Run)
            .await
            .map_err(|error| match error.find::<Unrevoked>() {
                Some(_) => error.hint("Revoke it by hand, or let it expire."),
                None => annotate_error(error),
            })?;
        self.id.set(entry.id);
        self.jwt.set(jwt);
        self.issued_at.set(entry.iat.to_string());
        self.expires_at.set(entry.exp.to_string());
        Ok(self)
    }

    async fn close(self, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        let entry =
            Entry { id: self.id.get()?.clone(), iat: self.issued_at.get()?.parse()?, exp: 0 };
        argo.api(cx).await?.revoke(cx, &self.holder(), &entry).await
    }
}
