//! Asks the kernel whether anyone has a file open for writing.

#![allow(unsafe_code, reason = "no safe wrapper offers file leases")]

use std::fs::File;
use std::os::fd::{AsFd, AsRawFd};

/// Missing from `libc`; the same on every architecture that Rust supports.
const F_SETSIG: libc::c_int = 10;

/// File systems whose files other machines can write: NFS, SMB in three forms, FUSE, 9P, Ceph, AFS,
/// Lustre and VirtualBox.
const REMOTE: [u32; 10] = [
    0x6969,
    0x517b,
    0xff53_4d42,
    0xfe53_4d42,
    0x6573_5546,
    0x0102_1997,
    0x00c3_6400,
    0x5346_414f,
    0x0bd0_0bd0,
    0x786f_4256,
];

#[derive(Clone, Copy)]
pub enum Writers {
    None,
    Some,
    /// The kernel tells only the file's owner, and only for a local file.
    Unknown,
}

/// A read lease is granted only when there is no writer, so take one and give it straight back.
pub fn of(file: &File) -> Writers {
    let control = |command, argument: libc::c_int| {
        // SAFETY: the descriptor is open, and these commands take an integer.
        let status = unsafe { libc::fcntl(file.as_raw_fd(), command, argument) };
        if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error().kind()) }
    };
    // A writer who comes in that instant makes the kernel signal us. By default that would end
    // the host, whereas SIGURG is ignored.
    let leased =
        control(F_SETSIG, libc::SIGURG).and_then(|()| control(libc::F_SETLEASE, libc::F_RDLCK));
    match leased {
        Ok(()) => {
            // If this fails, closing the file ends the lease.
            let _ = control(libc::F_SETLEASE, libc::F_UNLCK);
            Writers::None
        }
        Err(std::io::ErrorKind::WouldBlock) if !is_remote(file) => Writers::Some,
        Err(_) => Writers::Unknown,
    }
}

pub fn is_remote(file: impl AsFd) -> bool {
    rustix::fs::fstatfs(file).is_ok_and(|found| REMOTE.contains(&(found.f_type as u32)))
}
