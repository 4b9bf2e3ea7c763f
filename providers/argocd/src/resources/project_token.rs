//! `argocd_project_token`.

use interlock::{
    Config, Cx, Error, Identified, Listed, Model, NoFilter, Plan, Resource, Result, Results,
};

use super::renewal::{Token, keep_unrevoked, revoke_superseded};
use crate::ArgoCd;
use crate::api::{Holder, Missing, check_name};

/// A token for a role of a project. State holds the token in clear; for one that is needed only
/// during a run, use the ephemeral resource of the same name.
#[derive(Model)]
pub struct ProjectToken {
    /// The project.
    #[tf(replace, check = check_name)]
    project: String,
    /// The role, which the project must have.
    #[tf(replace, check = check_name)]
    role: String,
    /// A note for the server's audit log. The server does not store it.
    #[tf(replace)]
    description: Option<String>,
    #[tf(flatten)]
    token: Token,
}

/// Points a failed mint at the attribute that names what is missing.
pub fn annotate_error(error: Error) -> Error {
    match error.find() {
        Some(Missing::Project(_)) => error.at(ProjectToken::ATTR.project),
        Some(Missing::Role { .. }) => error.at(ProjectToken::ATTR.role),
        _ => error,
    }
}

impl ProjectToken {
    fn holder(&self) -> Holder {
        Holder::Role { project: self.project.clone(), role: self.role.clone() }
    }
}

impl Resource for ProjectToken {
    type Provider = ArgoCd;
    const TYPE_NAME: &str = "argocd_project_token";
    const LEGACY: bool = true;

    fn validate(config: &Config<Self>, _cx: &Cx) -> Result<()> {
        Token::validate(&config.part())
    }

    async fn plan(plan: &mut Plan<Self>, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        argo.check_server()?;
        plan.with_part(|token| Token::plan(token, cx))
    }

    async fn create(mut self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let description = self.description.as_deref().unwrap_or_default();
        let holder = self.holder();
        let minted = self.token.mint(&*argo.api(cx).await?, &holder, description, cx).await;
        minted.map_err(|error| keep_unrevoked(&self, annotate_error(error), cx))?;
        Ok(self)
    }

    async fn read(mut self, argo: &ArgoCd, cx: &Cx) -> Result<Option<Self>> {
        let holder = self.holder();
        let exists = self.token.refresh(&*argo.api(cx).await?, &holder, cx).await?;
        if exists { Ok(Some(self)) } else { Ok(None) }
    }

    async fn update(mut self, prior: Self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let api = &argo.api(cx).await?;
        let holder = self.holder();
        let description = self.description.as_deref().unwrap_or_default();
        self.token
            .renew(prior.token, api, &holder, description, cx)
            .await
            .map_err(annotate_error)?;
        cx.checkpoint(&self);
        revoke_superseded(api, &holder, cx).await?;
        Ok(self)
    }

    async fn delete(self, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        self.token.revoke(&*argo.api(cx).await?, &self.holder(), cx).await
    }
}

#[derive(Model)]
pub struct Identity {
    /// The project.
    #[tf(check = check_name)]
    project: String,
    /// The role.
    #[tf(check = check_name)]
    role: String,
    /// The token's id. A renewal changes it.
    id: String,
}

impl Identified for ProjectToken {
    type Identity = Identity;
    const IMPORT_ID: &[&str] = &["{project}:{role}:{id...}"];

    fn identity(&self) -> Option<Identity> {
        let id = self.token.id.known()?.clone();
        Some(Identity { project: self.project.clone(), role: self.role.clone(), id })
    }

    async fn locate(identity: Identity, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let Identity { project, role, id } = identity;
        let mut found = Self { project, role, description: None, token: Token::default() };
        found.token = Token::import(&*argo.api(cx).await?, &found.holder(), &id, cx).await?;
        Ok(found)
    }
}

impl Listed for ProjectToken {
    type Filter = NoFilter;

    async fn list(_: NoFilter, argo: &ArgoCd, results: &Results<'_, Self>, cx: &Cx) -> Result<()> {
        let api = argo.api(cx).await?;
        for holder in api.roles(cx).await? {
            let Holder::Role { project, role } = &holder else { continue };
            let ids = api.token_ids(cx, &holder).await?;
            let page = ids
                .into_iter()
                .map(|id| Identity { project: project.clone(), role: role.clone(), id })
                .collect();
            results.extend(page).await?;
        }
        Ok(())
    }
}
