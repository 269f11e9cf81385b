//! The owner and mode that a file is to have.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use log::warn;
use nix::unistd::{Group, User};

use super::Destination;
use crate::secret_names::shown;

const NEW_FILE_MODE: u32 = 0o644;
const NEW_SECRET_MODE: u32 = 0o600;

pub(super) struct Access {
    user: Option<u32>,
    group: Option<u32>,
    perms: Option<u32>,
    /// What is kept where the settings are silent.
    old_owner: Option<(u32, u32)>,
    default_mode: u32,
}

impl Access {
    pub fn new(settings: &Destination, old: Option<&Metadata>, secret: bool) -> io::Result<Self> {
        let resolve = |kind, name: &Option<String>, id: fn(&str) -> Option<u32>| {
            let unknown = |name| io::Error::other(format!("there is no {kind} {name:?}"));
            name.as_deref().map(|name| id(name).ok_or_else(|| unknown(name))).transpose()
        };
        let new_mode = if secret { NEW_SECRET_MODE } else { NEW_FILE_MODE };
        Ok(Self {
            user: resolve("user", &settings.user, user_id)?,
            group: resolve("group", &settings.group, group_id)?,
            perms: settings.perms,
            old_owner: old.map(|old| (old.uid(), old.gid())),
            default_mode: old.map_or(new_mode, |old| old.mode() & 0o7777),
        })
    }

    pub fn has_owner(&self, file: &Metadata) -> bool {
        self.user.is_none_or(|id| id == file.uid()) && self.group.is_none_or(|id| id == file.gid())
    }

    pub fn has_mode(&self, file: &Metadata) -> bool {
        self.perms.is_none_or(|perms| perms == file.mode() & 0o7777)
    }

    /// The owner comes first, since changing it clears setuid and setgid.
    pub fn apply(&self, file: &File, destination: &Path) -> io::Result<()> {
        if self.user.is_some() || self.group.is_some() {
            fchown(file, self.user, self.group).map_err(|error| {
                io::Error::new(error.kind(), format!("cannot set the owner: {error}"))
            })?;
        }
        // Setuid and setgid must not pass to another owner.
        let inherited_bits = if self.keep_owner(file, destination)? { 0o7777 } else { 0o777 };
        let mode = self.perms.unwrap_or(self.default_mode & inherited_bits);
        file.set_permissions(Permissions::from_mode(mode))
    }

    /// Returns whether the owner is the old one. Only root may give a file away, so a refusal is
    /// just a warning.
    fn keep_owner(&self, file: &File, destination: &Path) -> io::Result<bool> {
        let Some((old_user, old_group)) = self.old_owner else { return Ok(true) };
        let new = file.metadata()?;
        let lost = |set: Option<u32>, old, new| (set.is_none() && old != new).then_some(old);
        let (user, group) =
            (lost(self.user, old_user, new.uid()), lost(self.group, old_group, new.gid()));
        // Apart, so that the group is kept even if the user cannot be.
        let group = group.map_or(Ok(()), |id| fchown(file, None, Some(id)));
        let user = user.map_or(Ok(()), |id| fchown(file, Some(id), None));
        let report =
            |error: &_| warn!(target: "runner", "{:?} changes owner: {error}", shown(destination));
        let was_set = self.user.is_some_and(|id| id != old_user)
            || self.group.is_some_and(|id| id != old_group);
        Ok(group.and(user).inspect_err(report).is_ok() && !was_set)
    }
}

/// The id for a user's number or name.
pub fn user_id(name: &str) -> Option<u32> {
    name.parse().ok().or_else(|| Some(User::from_name(name).ok()??.uid.as_raw()))
}

/// The id for a group's number or name.
pub fn group_id(name: &str) -> Option<u32> {
    name.parse().ok().or_else(|| Some(Group::from_name(name).ok()??.gid.as_raw()))
}
