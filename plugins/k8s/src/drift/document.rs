//! A whole resource as a tree that can be edited.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Document(pub Value);

impl Document {
    /// The string at a JSON pointer, or empty.
    pub fn text(&self, pointer: &str) -> &str {
        self.0.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn api_version(&self) -> &str {
        self.text("/apiVersion")
    }

    /// As a selector names them: the group with no name is `core`. Both are empty if not given.
    pub fn group_and_version(&self) -> (&str, &str) {
        match self.api_version() {
            "" => ("", ""),
            given => given.split_once('/').unwrap_or(("core", given)),
        }
    }

    pub fn kind(&self) -> &str {
        self.text("/kind")
    }

    /// The kind, if it is Kubernetes's own and not a custom one of the same name.
    pub fn builtin_kind(&self) -> Option<&str> {
        let (group, _) = self.group_and_version();
        (!group.contains('.') || group.ends_with(".k8s.io")).then(|| self.kind())
    }

    pub fn namespace(&self) -> &str {
        self.text("/metadata/namespace")
    }

    pub fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    pub fn label(&self, name: &str) -> Option<&str> {
        self.0["metadata"]["labels"][name].as_str()
    }

    pub fn annotation(&self, name: &str) -> Option<&str> {
        self.0["metadata"]["annotations"][name].as_str()
    }

    /// Sets a member of the object at a JSON pointer, if there is one.
    pub fn set(&mut self, parent: &str, name: &str, value: impl Into<Value>) {
        if let Some(Value::Object(members)) = self.0.pointer_mut(parent) {
            members.insert(name.into(), value.into());
        }
    }

    /// Removes a member of the object at a JSON pointer.
    pub fn take(&mut self, parent: &str, name: &str) -> Option<Value> {
        self.0.pointer_mut(parent)?.as_object_mut()?.remove(name)
    }

    /// Removes elements of the list at a JSON pointer.
    pub fn remove_elements(&mut self, list: &str, unwanted: impl Fn(&Value) -> bool) {
        if let Some(Value::Array(elements)) = self.0.pointer_mut(list) {
            elements.retain(|element| !unwanted(element));
        }
    }
}

/// The elements of a list, or none for any other value.
pub fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
