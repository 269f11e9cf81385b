use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::thread;

use rustix::fs::{CWD, Mode, mkfifoat};
use tempfile::TempDir;

use super::staged::remove_litter;
use super::*;

fn is_current(destination: &Path, contents: &[u8]) -> io::Result<bool> {
    Destination::at(destination.into()).holds(contents)
}

fn replace(destination: &Path, contents: &[u8]) -> io::Result<()> {
    let candidate = Destination::at(destination.into()).stage(contents, false)?;
    install(&Vec::from_iter(&candidate)).map_err(|(_, error)| error)
}

fn scratch() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let destination = folder.path().join("out");
    (folder, destination)
}

fn entries(folder: &TempDir) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_new_file_gets_its_folders_and_the_usual_mode() {
    let (folder, _) = scratch();
    let destination = folder.path().join("a/b").join("long".repeat(63));
    assert!(!is_current(&destination, b"").unwrap());
    replace(&destination, b"").unwrap();
    assert!(is_current(&destination, b"").unwrap());
    assert_eq!(destination.metadata().unwrap().mode() & 0o7777, 0o644);
}

#[test]
fn an_old_file_passes_on_its_mode_and_owner_and_stays_whole() {
    let (folder, destination) = scratch();
    fs::write(&destination, "old").unwrap();
    if rustix::process::geteuid().is_root() {
        chown(&destination, Some(1234), Some(5678)).unwrap();
    }
    fs::set_permissions(&destination, Permissions::from_mode(0o4440)).unwrap();
    let old = File::open(&destination).unwrap();
    assert!(!is_current(&destination, b"new").unwrap());

    replace(&destination, b"new").unwrap();
    let access = |file: Metadata| (file.mode(), file.uid(), file.gid());
    assert_eq!(access(destination.metadata().unwrap()), access(old.metadata().unwrap()));
    assert_eq!(io::read_to_string(old).unwrap(), "old");
    assert_eq!((fs::read(&destination).unwrap(), entries(&folder)), (b"new".into(), 1));
}

#[test]
fn links_are_not_written_through() {
    let (folder, destination) = scratch();
    let target = folder.path().join("target");
    fs::write(&target, "kept").unwrap();
    symlink(&target, &destination).unwrap();
    symlink(&target, staging_path(&destination)).unwrap();
    replace(&destination, b"new").unwrap();
    assert!(!destination.is_symlink());
    assert_eq!((fs::read(&target).unwrap(), entries(&folder)), (b"kept".into(), 2));
}

#[test]
fn only_a_regular_file_is_replaced() {
    let (folder, pipe) = scratch();
    mkfifoat(CWD, &pipe, Mode::RWXU).unwrap();
    for destination in [&pipe, folder.path()] {
        assert!(is_current(destination, b"").is_err());
        assert_eq!(replace(destination, b"").unwrap_err().to_string(), "not a regular file");
    }
}

#[test]
fn a_failed_rename_leaves_nothing() {
    let (folder, _) = scratch();
    assert!(replace(&folder.path().join("out/"), b"new").is_err());
    assert_eq!(entries(&folder), 0);
}

#[test]
fn litter_is_removed_but_a_live_writers_file_is_not() {
    let (folder, destination) = scratch();
    fs::write(staging_path(&destination), "half").unwrap();
    remove_litter(&destination);
    assert_eq!(entries(&folder), 0);

    let _writer = Staged::beside(&destination).unwrap();
    remove_litter(&destination);
    assert_eq!(entries(&folder), 1);
}

#[test]
fn rival_writers_never_show_a_mixture() {
    let (folder, destination) = scratch();
    let destination = &destination;
    thread::scope(|scope| {
        for letter in *b"abcd" {
            scope.spawn(move || {
                for _ in 0..20 {
                    remove_litter(destination);
                    replace(destination, &[letter; 50_000]).unwrap();
                    let seen = fs::read(destination).unwrap();
                    assert!(seen == [seen[0]; 50_000]);
                }
            });
        }
    });
    assert_eq!(entries(&folder), 1);
}

#[test]
fn a_link_to_an_open_file_is_refused_as_dev_stdout_must_be() {
    let (_folder, destination) = scratch();
    let open = tempfile::NamedTempFile::new().unwrap();
    symlink(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&open)), &destination)
        .unwrap();
    assert!(replace(&destination, b"x").unwrap_err().to_string().contains("use -dry"));
    assert!(destination.is_symlink());
}
