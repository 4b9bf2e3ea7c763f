//! One Kubernetes object on its way through a build.

use std::iter;
use std::sync::Arc;

use interlock_goyaml::{Node, Text};

use crate::base::error::{Error, Result};
use crate::nodes::history::{History, Previous};
use crate::nodes::links;
use crate::nodes::metadata::{self, Strings};
use crate::resource::gvk::Gvk;
use crate::resource::id::{Id, IdRef};
use crate::resource::schema::Schemas;

/// A Kubernetes object.
#[derive(Clone, Debug)]
pub struct Object {
    pub(crate) node: Node,
    /// Kept equal to what `node` says by [`Objects`](crate::steps::objects::Objects).
    pub(crate) id: Id,
    pub(crate) history: History,
    /// The vars that take their value from it.
    pub(crate) vars: Vec<Text>,
    /// The highest link among its nodes.
    pub(crate) links: u32,
    /// Whether any link is on more than one node.
    pub(crate) shares_nodes: bool,
    file: Arc<str>,
    line: u32,
}

impl Object {
    pub(crate) fn new(mut node: Node, file: &Arc<str>, schemas: &Schemas) -> Result<Self> {
        let line = node.line;
        let history = History::absorb(&mut node).map_err(|e| e.on_line(line).in_file(file))?;
        let mut id = Id::default();
        id.follow(&node, schemas);
        Ok(Self {
            node,
            id,
            history,
            vars: Vec::new(),
            links: 0,
            shares_nodes: false,
            file: Arc::clone(file),
            line,
        })
    }

    /// Its identity.
    pub fn id(&self) -> &Id {
        &self.id
    }

    /// Appends it as compact JSON with sorted keys.
    pub fn write_json(&self, out: &mut String) -> Result<()> {
        interlock_goyaml::write_json(&self.node, out).map_err(|error| self.blame(error.into()))
    }

    /// Appends it as kustomize prints it.
    pub fn write_yaml(&self, out: &mut String) -> Result<()> {
        interlock_goyaml::write_yaml(&self.node, out).map_err(|error| self.blame(error.into()))
    }

    pub(crate) fn past_ids(&self) -> impl Iterator<Item = IdRef<'_>> {
        self.history.previous.iter().map(|Previous { name, namespace, kind }| IdRef {
            gvk: Gvk { kind, ..self.id.gvk() },
            name,
            namespace,
            cluster_scoped: false,
        })
    }

    pub(crate) fn all_ids(&self) -> impl Iterator<Item = IdRef<'_>> {
        self.past_ids().chain(iter::once(self.id.borrow()))
    }

    pub(crate) fn original_id(&self) -> IdRef<'_> {
        self.past_ids().next().unwrap_or(self.id.borrow())
    }

    /// Adds the present id to the past ones, so that references to it can follow a change.
    pub(crate) fn remember_id(&mut self) -> Result<()> {
        let namespace = self.id.borrow().effective_namespace().into();
        let (name, kind) = (self.id.name.clone(), self.id.kind.clone());
        self.history.previous.push(Previous { name, namespace, kind });
        self.make_room_for_history()
    }

    /// In kustomize an object with a history has annotations, and patches may rely on that.
    pub(crate) fn make_room_for_history(&mut self) -> Result<()> {
        if !self.history.is_empty() {
            metadata::annotations_mut(&mut self.node)?;
        }
        Ok(())
    }

    /// Edits the annotations, which makes all of them strings.
    pub(crate) fn edit_annotations(&mut self, edit: impl FnOnce(&mut Strings)) -> Result<()> {
        metadata::edit(&mut self.node, "annotations", edit)?;
        self.make_room_for_history()
    }

    /// Runs `edit` on the tree, with the history in its annotations if `edit` may reach them.
    pub(crate) fn edit<T>(
        &mut self,
        reaches_annotations: bool,
        edit: impl FnOnce(&mut Node) -> Result<T>,
    ) -> Result<T> {
        if reaches_annotations {
            self.history.expose(&mut self.node)?;
        }
        let result = edit(&mut self.node)?;
        if reaches_annotations {
            self.history = History::absorb(&mut self.node)?;
        }
        if self.shares_nodes {
            links::settle(&mut self.node);
        }
        Ok(result)
    }

    /// Where it was defined, as `file:line`.
    pub fn place(&self) -> String {
        crate::base::error::place(&self.file, self.line)
    }

    pub(crate) fn file(&self) -> &Arc<str> {
        &self.file
    }

    /// For a fault in the object itself.
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.during(&self.id).on_line(self.line).in_file(&self.file)
    }

    /// For a step that failed on the object.
    pub(crate) fn mention(&self, error: Error) -> Error {
        error.during(format_args!("{} (from {})", self.id, self.place()))
    }
}
