//! What another tool sees and does in Kubernetes, behind the server's back.

use anyhow::{Context, Result};
use serde_json::Value;

use super::shape::{list, text};
use super::{Account, Argocd, Token, entries};

impl Argocd {
    /// The names of all projects, in order, `default` among them.
    pub fn project_names(&self) -> Vec<String> {
        self.replica.cluster.store.lock().names()
    }

    /// A project as it is stored: `metadata`, `spec` and `status`, not normalised.
    pub fn project(&self, name: &str) -> Option<Value> {
        self.replica.cluster.store.lock().get(name).ok()
    }

    /// Stores a new project, given as `{"metadata": {"name": ..}, "spec": ..}`.
    pub fn create_project(&self, project: Value) -> Result<()> {
        self.replica.cluster.store.lock().create(project)?;
        Ok(())
    }

    /// Changes a stored project. A terminating one goes when its last finalizer does.
    pub fn edit_project(&self, name: &str, change: impl FnOnce(&mut Value)) -> Result<()> {
        let mut store = self.replica.cluster.store.lock();
        let mut project = store.get(name)?;
        change(&mut project);
        store.update(project)?;
        Ok(())
    }

    /// Deletes a project, or marks it as terminating if it has finalizers.
    pub fn delete_project(&self, name: &str) -> Result<()> {
        Ok(self.replica.cluster.store.lock().delete(name)?)
    }

    /// Has another writer get in just before each of the next `count` writes to `project`. A token
    /// call makes four attempts, so it takes four for one 409; an update makes one.
    pub fn contend(&self, project: &str, count: usize) {
        self.replica.cluster.store.lock().rivals.insert(project.to_owned(), count);
    }

    /// The entries of a role in either stored copy, newest first; none if it is missing.
    pub fn tokens(&self, project: &str, role: &str) -> Vec<Token> {
        self.project(project).map_or_else(Vec::new, |project| entries::union(&project, role))
    }

    /// The id of every token of every project, sorted.
    pub fn token_ids(&self) -> Vec<String> {
        let mut ids = Vec::new();
        for project in self.project_names().iter().filter_map(|name| self.project(name)) {
            for role in list(&project["spec"]["roles"]) {
                ids.extend(entries::union(&project, text(&role["name"])).into_iter().map(|t| t.id));
            }
        }
        ids.sort();
        ids
    }

    /// Removes a token from both copies.
    pub fn revoke_token(&self, project: &str, role: &str, id: &str) -> Result<()> {
        let mut found = false;
        self.edit_project(project, |project| found = entries::remove(project, role, id, -1))?;
        anyhow::ensure!(found, "role {role} of project {project} has no token {id}");
        Ok(())
    }

    /// An account, with its tokens.
    pub fn account(&self, name: &str) -> Option<Account> {
        self.replica.cluster.accounts.lock().get(name).ok().cloned()
    }

    /// Adds or replaces an account.
    pub fn add_account(&self, name: &str, account: Account) {
        self.replica.cluster.accounts.lock().by_name.insert(name.to_owned(), account);
    }

    /// Removes an account.
    pub fn remove_account(&self, name: &str) -> Result<()> {
        let removed = self.replica.cluster.accounts.lock().by_name.remove(name);
        removed.map(drop).with_context(|| format!("there is no account {name}"))
    }

    /// Changes an account, as in `argocd.edit_account("deploy", |a| a.tokens.clear())`.
    pub fn edit_account(&self, name: &str, change: impl FnOnce(&mut Account)) -> Result<()> {
        change(self.replica.cluster.accounts.lock().get(name)?);
        Ok(())
    }

    /// Sets a password. That voids the account's sessions and tokens, though they stay listed.
    pub fn change_password(&self, name: &str, password: &str) -> Result<()> {
        Ok(self.replica.cluster.accounts.lock().change_password(name, password)?)
    }
}
