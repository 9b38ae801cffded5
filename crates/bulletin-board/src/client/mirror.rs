//! A board's calls on its mirror.

use super::{Call, Client, Method};
use crate::NetworkFault::Garbled;
use crate::protocol::push::Status;
use crate::{Attachment, Error, Upload};

impl Client {
    pub(crate) fn mirror_status(&self) -> Result<Status, Error> {
        self.text(&Call::get("mirror"))
    }

    pub(crate) fn push(&self, push: &[u8]) -> Result<String, Error> {
        let answer = self.call(&Call::send(Method::Post, "mirror", push))?;
        String::from_utf8(answer).map_err(|_| self.fault(Garbled))
    }

    /// Sends a push that offers this file.
    pub(crate) fn offer(&self, push: &[u8], file: &Attachment) -> Result<Upload, Error> {
        self.begin_upload("mirror", push, file)
    }
}
