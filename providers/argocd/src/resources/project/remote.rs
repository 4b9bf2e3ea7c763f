//! A project as the SDK's life cycle sees it.

use interlock::{
    Adoption, Computed, Cx, Facts, Name, Purpose, Remote, Removal, Result, STAMP_KEY, Stamp,
};
use serde_json::{Value, json};

use super::checks::blame;
use super::{Metadata, Project};
use crate::api::{Api, project_name};

/// One project of a server.
pub struct Server<'a> {
    api: &'a Api,
    prior: Option<&'a Project>,
    wanted: &'a Project,
    /// In a refresh, one reply serves the project and all its tokens.
    shares_reads: bool,
}

impl<'a> Server<'a> {
    pub fn writing(api: &'a Api, prior: Option<&'a Project>, wanted: &'a Project) -> Self {
        Self { api, prior, wanted, shares_reads: false }
    }

    pub fn refreshing(api: &'a Api, held: &'a Project) -> Self {
        Self { api, prior: Some(held), wanted: held, shares_reads: true }
    }
}

fn put_stamp(project: &mut Value, stamp: &Stamp) {
    project["metadata"]["annotations"][STAMP_KEY] = stamp.to_string().into();
}

impl Remote for Server<'_> {
    type Live = Value;

    fn name(&self) -> Name {
        project_name(&self.wanted.metadata.name)
    }

    fn stored_id(&self) -> Option<&str> {
        self.prior?.metadata.uid.known().map(String::as_str).filter(|uid| !uid.is_empty())
    }

    fn facts(live: &Value) -> Facts<'_> {
        let metadata = &live["metadata"];
        let held = || format!("it is held by finalizers {}", metadata["finalizers"]);
        Facts {
            id: metadata["uid"].as_str().unwrap_or_default(),
            stamp: metadata["annotations"][STAMP_KEY].as_str(),
            deletion: metadata["deletionTimestamp"].is_string().then(held),
        }
    }

    fn resembles(&self, _live: &Value) -> bool {
        self.stored_id().is_none()
    }

    fn adoption(&self) -> Adoption {
        self.wanted.adopt.into()
    }

    fn checkpoint(&self, cx: &Cx) {
        let id = Computed::Known(self.wanted.metadata.name.clone());
        cx.checkpoint(&Project { id, ..self.wanted.clone() });
    }

    async fn find(&self, cx: &Cx) -> Result<Option<Value>> {
        let name = &self.wanted.metadata.name;
        if self.shares_reads {
            self.api.project(cx, name).await
        } else {
            self.api.current_project(cx, name).await
        }
    }

    async fn create(&self, stamp: &Stamp, cx: &Cx) -> Result<Value> {
        let metadata = &self.wanted.metadata;
        let mut project = json!({ "metadata": { "name": metadata.name } });
        if let Some(namespace) = metadata.namespace.known() {
            project["metadata"]["namespace"] = namespace.as_str().into();
        }
        self.wanted.write(&Metadata::default(), &mut project)?;
        put_stamp(&mut project, stamp);
        self.api.create_project(cx, &project).await.map_err(blame)
    }

    async fn update(&self, live: Value, stamp: &Stamp, purpose: Purpose, cx: &Cx) -> Result<Value> {
        let managed = self.prior.map(|prior| prior.metadata.clone()).unwrap_or_default();
        let mut project = live.clone();
        self.wanted.write(&managed, &mut project)?;
        if project == live && purpose == Purpose::Change {
            return Ok(live);
        }
        put_stamp(&mut project, stamp);
        self.api.replace_project(cx, &self.wanted.metadata.name, &project).await.map_err(blame)
    }

    async fn delete(&self, _live: &Value, cx: &Cx) -> Result<Removal> {
        self.api.delete_project(cx, &self.wanted.metadata.name).await.map(|()| Removal::Begun)
    }
}
