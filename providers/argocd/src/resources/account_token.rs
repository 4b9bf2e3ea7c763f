//! `argocd_account_token`.

use interlock::{Config, Cx, Error, Model, Plan, Resource, Result, bail};

use super::renewal::{Token, revoke_superseded};
use crate::ArgoCd;
use crate::api::{self, Api, Holder, check_name};
use interlock_http::jwt::Claims;

/// An API token of a local account. State holds the token in clear. Changing the account's
/// password voids its tokens, and the server gives no sign of that.
#[derive(Model)]
pub struct AccountToken {
    /// The account, which needs the `apiKey` capability. When omitted, the one that the provider
    /// signs in as.
    #[tf(replace, check = check_account)]
    account: Option<String>,
    #[tf(flatten)]
    token: Token,
}

fn check_account(name: &str) -> Result<()> {
    if name.is_empty() { Ok(()) } else { check_name(name) }
}

fn blame(error: Error) -> Error {
    let message = api::message(&error);
    if message.contains("apiKey capability") {
        error
            .hint("Add `apiKey` to the account's entry in the argocd-cm ConfigMap.")
            .at(AccountToken::ATTR.account)
    } else if message.contains("does not exist") {
        error.at(AccountToken::ATTR.account)
    } else {
        error
    }
}

impl AccountToken {
    /// A token names its own account, so it is found even if the provider now signs in as another.
    async fn holder(&self, api: &Api, cx: &Cx) -> Result<Holder> {
        let subject =
            self.token.jwt.known().and_then(|jwt| Claims::of(jwt).ok()).map(|claims| claims.sub);
        let named = self.account.as_deref().filter(|name| !name.is_empty());
        Ok(Holder::Account(
            match named.or(subject.as_deref().and_then(|sub| sub.strip_suffix(":apiKey"))) {
                Some(account) => account.to_owned(),
                None => api.own_account(cx).await?,
            },
        ))
    }
}

impl Resource for AccountToken {
    type Provider = ArgoCd;
    const TYPE_NAME: &str = "argocd_account_token";
    const LEGACY: bool = true;

    fn validate(config: &Config<Self>, _cx: &Cx) -> Result<()> {
        Token::validate(&config.part())
    }

    async fn plan(plan: &mut Plan<Self>, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        argo.check()?;
        plan.with_part(|token| Token::plan(token, cx))
    }

    async fn create(mut self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let api = &argo.api(cx).await?;
        let holder = self.holder(api, cx).await?;
        self.token.mint(api, &holder, "", cx).await.map_err(blame)?;
        Ok(self)
    }

    async fn read(mut self, argo: &ArgoCd, cx: &Cx) -> Result<Option<Self>> {
        let api = &argo.api(cx).await?;
        let holder = self.holder(api, cx).await?;
        Ok(self.token.refresh(api, &holder, cx).await?.then_some(self))
    }

    async fn update(mut self, prior: Self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let api = &argo.api(cx).await?;
        let holder = prior.holder(api, cx).await?;
        self.token.renew(prior.token, api, &holder, "", cx).await.map_err(blame)?;
        cx.checkpoint(&self);
        revoke_superseded(api, &holder, cx).await?;
        Ok(self)
    }

    async fn delete(self, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        let api = &argo.api(cx).await?;
        let holder = self.holder(api, cx).await?;
        self.token.revoke(api, &holder, cx).await
    }

    async fn import(id: &str, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let Some((account, id)) = id.trim().split_once(':') else {
            bail!("Write the import ID as account:id")
        };
        let token =
            Token::import(&*argo.api(cx).await?, &Holder::Account(account.to_owned()), id, cx)
                .await?;
        Ok(Self { account: Some(account.to_owned()), token })
    }
}
