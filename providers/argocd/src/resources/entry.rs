//! The life cycle that clusters, repositories, credentials, certificates and GPG keys share. Each
//! is an entry of a list, and an [`Entry`] adds only what is peculiar to it.

use interlock::mapping::{from_json, overlay, to_json};
use interlock::ownership::Adoption;
use interlock::{
    Config, Cx, Error, Facts, Identified, Model, Name, Plan, Purpose, Remote, Removal, Resource,
    Result, Stamp,
};
use serde_json::Value;

use super::{PREVIEW_LIMIT, support};
use crate::ArgoCd;
use crate::backend::{Backend, Edit, Reading, Registry, STAMP_KEY};

/// The model's doc comment describes the resource.
pub trait Entry: Model + Clone {
    /// Its JSON has the members that [`Registry::name_of`] reads.
    type Identity: Model;
    const TYPE_NAME: &'static str;
    const IMPORT_ID: &'static [&'static str];
    const LIST: Registry;

    fn identity(values: &Config<Self>) -> Option<Self::Identity>;

    /// The resource as `live` describes it, with its id.
    fn refreshed(&self, live: &Value) -> Result<Self>;

    /// Lays the whole resource over `json`.
    fn write(&self, json: &mut Value) {
        overlay(json, None, self);
    }

    /// State never holds the write-only arguments, so users change this to signal new values.
    fn secrets_version(&self) -> Option<i64> {
        None
    }

    /// Whether a create may take `live` without `adopt`.
    fn may_share(&self, _live: &Value) -> bool {
        false
    }

    fn plan_offline(_plan: &mut Plan<Self>) {}

    /// Points a refusal at the attribute that it is about.
    fn annotate_error(&self, error: Error) -> Error {
        error
    }

    /// Whether an import asks for `live`, although the names differ.
    fn is_also(_identity: &Self::Identity, _live: &Value) -> bool {
        false
    }

    /// Reads the list after a write.
    fn list_again(
        &self,
        backend: &Backend,
        cx: &Cx,
    ) -> impl Future<Output = Result<Vec<Value>>> + Send {
        backend.entries(cx, Self::LIST, Reading::Current)
    }
}

#[derive(Clone, Model)]
struct Adopting {
    /// Take this over if Argo CD has it already, instead of failing. It is then brought to this
    /// configuration, and a destroy removes it.
    adopt: Option<bool>,
}

// The resource. It has no doc comment, so that the entry's describes it.
#[derive(Clone, Model)]
pub struct Registered<E: Entry> {
    #[tf(flatten)]
    entry: E,
    #[tf(flatten)]
    adopting: Adopting,
}

fn name_in<E: Entry>(values: &Config<E>) -> Option<Name> {
    Some(E::LIST.name_of(&to_json(&E::identity(values)?)))
}

fn find_in(entries: Vec<Value>, list: Registry, name: &Name) -> Option<Value> {
    entries.into_iter().find(|entry| list.name_of(entry) == *name)
}

impl<E: Entry> Registered<E> {
    fn at<'a>(&'a self, backend: &'a Backend<'a>) -> Result<Listed<'a, E>> {
        let name = name_in(&Config::of(&self.entry));
        let name = name.ok_or_else(|| Error::new("The state does not say which entry this is"))?;
        let adoption = self.adopting.adopt.into();
        Ok(Listed { backend, name, prior: None, wanted: self, adoption, reading: Reading::Current })
    }

    /// The write has already succeeded, so if this read fails, the state gets what was sent.
    async fn read_back(self, sent: Found, backend: &Backend<'_>, cx: &Cx) -> Result<Self> {
        let listed = self.entry.list_again(backend, cx).await.unwrap_or_else(|error| {
            cx.warn(error.context(format!("{} is stored, but cannot be read back", sent.name)));
            Vec::new()
        });
        let live = find_in(listed, E::LIST, &sent.name).unwrap_or(sent.json);
        Ok(Self { entry: self.entry.refreshed(&live)?, ..self })
    }
}

impl<E: Entry> Resource for Registered<E> {
    type Provider = ArgoCd;
    const TYPE_NAME: &str = E::TYPE_NAME;
    const LEGACY: bool = true;

    fn name(values: &Config<Self>) -> Option<Name> {
        name_in(&values.part::<E>())
    }

    fn plan_offline(plan: &mut Plan<Self>, _cx: &Cx) -> Result<()> {
        plan.with_part(E::plan_offline);
        Ok(())
    }

    async fn plan(plan: &mut Plan<Self>, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        argo.check()?;
        if !plan.has_changes() || cx.is_applying() {
            return Ok(());
        }
        // The same run may yet make the server, or the files and cluster that lead to it.
        let cx = &cx.with_timeout(PREVIEW_LIMIT);
        let Ok(backend) = &argo.backend(cx).await else { return Ok(()) };
        let Some(wanted) = plan.values().known() else { return Ok(()) };
        support::preview(&wanted, backend, cx).await?;
        let mut listed = Listed { reading: Reading::Preview, ..wanted.at(backend)? };
        if plan.is_create()
            && let Some(Some(live)) = backend.if_answered(listed.find(cx).await)?
        {
            listed.allow_sharing(&live);
            cx.check_existing(&listed, &live)?;
        }
        Ok(())
    }

    async fn create(self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let backend = &argo.backend(cx).await?;
        support::check(&self, backend, cx).await?;
        let mut listed = self.at(backend)?;
        if E::LIST == Registry::Certificates
            && let Some(live) = listed.find(cx).await?
        {
            listed.allow_sharing(&live);
        }
        let created = cx.create_once(&listed).await?;
        self.read_back(created.live, backend, cx).await
    }

    async fn read(self, argo: &ArgoCd, cx: &Cx) -> Result<Option<Self>> {
        let backend = &argo.backend(cx).await?;
        let listed = Listed { reading: Reading::Refresh, ..self.at(backend)? };
        let Some(live) = cx.read_held(&listed).await? else { return Ok(None) };
        Ok(Some(Self { entry: self.entry.refreshed(&live.json)?, ..self }))
    }

    async fn update(self, prior: Self, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let backend = &argo.backend(cx).await?;
        support::check(&self, backend, cx).await?;
        let sent =
            cx.update_held(&Listed { prior: Some(&prior.entry), ..self.at(backend)? }).await?;
        self.read_back(sent, backend, cx).await
    }

    async fn delete(self, argo: &ArgoCd, cx: &Cx) -> Result<()> {
        cx.begin_delete(&self.at(&argo.backend(cx).await?)?).await.map(drop)
    }
}

impl<E: Entry> Identified for Registered<E> {
    type Identity = E::Identity;
    const IMPORT_ID: &[&str] = E::IMPORT_ID;

    fn identity(&self) -> Option<E::Identity> {
        E::identity(&Config::of(&self.entry))
    }

    async fn locate(identity: E::Identity, argo: &ArgoCd, cx: &Cx) -> Result<Self> {
        let backend = argo.backend(cx).await?;
        let name = E::LIST.name_of(&to_json(&identity));
        let entries = backend.entries(cx, E::LIST, Reading::Lookup).await?;
        let alias = entries.iter().find(|entry| E::is_also(&identity, entry)).cloned();
        let Some(mut live) = find_in(entries, E::LIST, &name).or(alias) else {
            return Err(Error::new(format!("{name} does not exist")));
        };
        if let Some(id) = live["keyID"].as_str() {
            live["keyData"] = backend.gpg_key(cx, id).await?;
        }
        let entry = from_json::<E>(&live, None)?.refreshed(&live)?;
        Ok(Self { entry, adopting: Adopting { adopt: None } })
    }
}

struct Found {
    name: Name,
    json: Value,
}

/// One entry, as the SDK's life cycle sees it.
struct Listed<'a, E: Entry> {
    backend: &'a Backend<'a>,
    name: Name,
    prior: Option<&'a E>,
    wanted: &'a Registered<E>,
    adoption: Adoption,
    reading: Reading,
}

impl<E: Entry> Listed<'_, E> {
    fn allow_sharing(&mut self, live: &Found) {
        if self.wanted.entry.may_share(&live.json) {
            self.adoption = Adoption::On;
        }
    }

    fn body(&self, mut json: Value, stamp: &Stamp) -> Value {
        self.wanted.entry.write(&mut json);
        if self.carries_stamp() {
            json["annotations"][STAMP_KEY] = stamp.to_string().into();
        }
        json
    }

    /// The members to write: those that differ from the state's, or all if that cannot tell.
    fn changed(&self, live: &Value, body: &Value) -> Vec<String> {
        let wanted = &self.wanted.entry;
        let differing = |a: &Value, b: &Value| -> Vec<String> {
            let names = [a, b].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
            names.filter(|name| a[name] != b[name]).cloned().collect()
        };
        let mut changed = match self.prior {
            Some(prior) if prior.secrets_version() == wanted.secrets_version() => {
                differing(&to_json(prior), &to_json(wanted))
            }
            _ => [differing(live, body), differing(&Value::Null, &to_json(wanted))].concat(),
        };
        if !changed.is_empty() && live["annotations"][STAMP_KEY] != body["annotations"][STAMP_KEY] {
            changed.push("annotations".into());
        }
        changed.sort();
        changed.dedup();
        changed
    }
}

impl<E: Entry> Remote for Listed<'_, E> {
    type Live = Found;

    fn name(&self) -> Name {
        self.name.clone()
    }

    /// An entry's only id is its name. Where entries carry a stamp, a matching name does not prove
    /// ownership, so no id is given.
    fn stored_id(&self) -> Option<&str> {
        if self.carries_stamp() { None } else { Some(self.name.id()) }
    }

    fn resembles(&self, _live: &Found) -> bool {
        true
    }

    fn facts(live: &Found) -> Facts<'_> {
        let stamp = live.json["annotations"][STAMP_KEY].as_str();
        Facts { id: live.name.id(), stamp, deletion: None }
    }

    fn carries_stamp(&self) -> bool {
        match E::LIST {
            Registry::Clusters => true,
            Registry::Repositories | Registry::Credentials => self.backend.is_core(),
            Registry::Certificates | Registry::GpgKeys => false,
        }
    }

    fn adoption(&self) -> Adoption {
        self.adoption
    }

    fn checkpoint(&self, cx: &Cx) {
        cx.checkpoint(self.wanted);
    }

    async fn find(&self, cx: &Cx) -> Result<Option<Found>> {
        let entries = self.backend.entries(cx, E::LIST, self.reading).await?;
        Ok(find_in(entries, E::LIST, &self.name).map(|json| Found { name: self.name(), json }))
    }

    async fn create(&self, stamp: &Stamp, cx: &Cx) -> Result<Found> {
        let json = self.body(Value::Null, stamp);
        self.backend
            .add(cx, E::LIST, &json)
            .await
            .map_err(|error| self.wanted.entry.annotate_error(error))?;
        Ok(Found { name: self.name(), json })
    }

    async fn update(&self, live: Found, stamp: &Stamp, _: Purpose, cx: &Cx) -> Result<Found> {
        let json = self.body(live.json.clone(), stamp);
        let changed = self.changed(&live.json, &json);
        if changed.is_empty() {
            return Ok(live);
        }
        let edit = Edit { live: &live.json, wanted: &json, changed: &changed };
        self.backend
            .edit(cx, E::LIST, edit)
            .await
            .map_err(|error| self.wanted.entry.annotate_error(error))?;
        Ok(Found { name: self.name(), json })
    }

    async fn delete(&self, live: &Found, cx: &Cx) -> Result<Removal> {
        self.backend.remove(cx, E::LIST, &live.json).await.map(|()| Removal::Done)
    }
}
