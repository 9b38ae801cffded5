use std::path::PathBuf;

use crate::params::{ParamsError, Party, RecordType, Role};

/// A caller's own mistake.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Misuse {
    #[error(transparent)]
    Params(#[from] ParamsError),
    #[error("a layer needs 1 to 65,535 keys, all of one suite")]
    LayerKeys,
    #[error("a route needs a message length and layers of one election, in rising order")]
    Route,
    #[error("{found} bytes are not {count} message(s) of {length} bytes")]
    MessageLength { found: usize, count: usize, length: usize },
    #[error("an item of {0} bytes holds no such layer")]
    ShortItem(usize),
    #[error("the file is a draft of {started}, not {committed}")]
    OtherDraft { started: String, committed: String },
    #[error("a new board needs an empty log")]
    LogNotEmpty,
    #[error("there are more messages than voters")]
    TooManyMessages,

    #[error("{0} has the key of another official")]
    SharedKey(Party),
    #[error("each mirror needs a key that no other mirror or official has")]
    SharedMirrorKey,
    #[error(
        "a correction keeps the board, its mirrors and the administrator of a version 2 manifest"
    )]
    NoCorrection,
    #[error("the administrator has corrected the manifest; check the new one, and join again")]
    Corrected,
    #[error("{0} is no other mixer of this election")]
    NotADealer(Party),
    #[error("no record of {0} is due and missing")]
    NotMissing(Party),
    #[error("nobody has summoned {0} since its last record")]
    NotSummoned(Party),
    #[error("{dealer} has {seconds} more second(s) to answer its summons")]
    InGrace { dealer: Party, seconds: u64 },
    #[error("that is not the fingerprint of {0}")]
    NotConfirmed(Party),
    #[error("the evidence holds a signed `{1}` of {0} that the board has left out; post it")]
    Withheld(Party, RecordType),
    #[error(
        "recovering {0} too would leave the ballots without the protection that the terms promise"
    )]
    TooManyDealers(Party),
    #[error("the mixing seed of {0} has not been recovered")]
    NotRecovered(Party),
    #[error("this keyring has no escrow secret")]
    NoEscrow,
    #[error("this step needs a copy of the whole log")]
    PartOfLog,
    #[error("an amendment names 1 to {most} distinct voters")]
    AmendmentLength { most: usize },
    #[error("the manifest is above {limit} bytes")]
    LongManifest { limit: usize },
    #[error("the manifest does not give this key this role")]
    NotInManifest,
    #[error("the manifest is not the one that this official was made for")]
    OtherManifest,
    #[error("this role is not an official's")]
    NotAnOfficial(Role),
    #[error("each of a party's secrets must differ from the rest")]
    EqualSecrets,
    #[error("this secret does not give the key of {0}")]
    WrongKey(Party),
    #[error("this secret does not give the wires of {0}")]
    WrongWires(Party),
    #[error("it is not for {party} to {}", .record.map_or("cosign".into(), |it| format!("post `{it}`")))]
    NotItsStep { party: Party, record: Option<RecordType> },
    #[error("it is not for {0} to issue credentials")]
    NotTheAuthority(Party),
    #[error("an election without re-voting has no gate")]
    NoGate,
    #[error("the election has ended without this `{0}`")]
    Ended(RecordType),
    #[error("it is too early to close: voting ends in {seconds} second(s)")]
    StillOpen { seconds: u64 },
    #[error("it cannot be closed: {voters} voter(s) have voted, and the minimum is {least}")]
    LowTurnout { voters: u64, least: u32 },
    #[error("the log is closed at time {now}, but voting ends at {closes}")]
    ClosedEarly { now: u64, closes: u64 },
    #[error("a reason has at most {limit} bytes")]
    LongReason { limit: usize },

    #[error("two voters have the same credential")]
    RepeatedVoter,
    #[error(
        "the closing time has passed, so nobody could vote; correct `closes`, and post the manifest again"
    )]
    TooLateToStart,
    #[error(
        "the roll was made from another list; until the start, the administrator can be rid of it by posting the manifest again"
    )]
    OtherRoll,
    #[error("the list has {voters} voter(s), but the election's terms need {least} to {most}")]
    RollLength { voters: usize, least: u32, most: u32 },
    /// With their places in the list, from 0.
    #[error("{} voter(s) of the list are not on the roll", .0.len())]
    UnknownVoters(Vec<usize>),
    /// With their places in the list, from 0.
    #[error("{} voter(s) of the list have had a credential replaced before", .0.len())]
    ReplacedBefore(Vec<usize>),
    #[error("everyone in the list is on the roll already")]
    NobodyToAdd,
    #[error(
        "the list has some of the roll but lacks {unlisted} voter(s), and one whose name or address has changed would get a second vote; restore any such spelling, since that voter's credential still serves, or list only those who have never been on the roll"
    )]
    Unlisted { unlisted: usize },
    #[error(
        "the list has {listed} of the roll's {voters} voters; list only those whose credentials are exposed, and at most half of the roll at a time"
    )]
    MostOfRoll { listed: usize, voters: usize },
    #[error(
        "this takes {wanted} amendment(s), but the election's `amendments` allows {cap} in all, and {left} are left"
    )]
    AmendmentCap { wanted: usize, left: u32, cap: u32 },
    #[error(
        "the roll has {voters} voter(s), and {wanted} more would pass the {most} that the election's `voters` allows"
    )]
    RollFull { wanted: usize, voters: usize, most: u32 },
    #[error(
        "voting has ended, and the election's {cap} amendment(s) could be made only until then"
    )]
    TooLateToAmend { cap: u32 },
    #[error("the credential is not on the roll")]
    NotOnRoll,
    #[error("this credential has been replaced; if you did not ask for that, tell an auditor")]
    ReplacedCredential,
    #[error("it holds no credential, which begins with `mixvote1-`")]
    NoCredential,
    #[error("it holds more than one credential")]
    TwoCredentials,
    #[error("the credential is cut short")]
    ShortCredential,
    #[error("the credential is mistyped: its checksum does not match")]
    MistypedCredential,
    #[error("the receipt is for the `{0}` of {1}")]
    OfficialsReceipt(RecordType, Party),
    #[error("an election of version 1 has no booth, and no audited ballots")]
    NoBooth,
    #[error("there is no ballot to send")]
    NoBallot,
    #[error("the credential is for another election")]
    OtherFingerprint,
    #[error("voting opens at POSIX time {0}")]
    NotOpen(u64),
    #[error("you have already voted, and the receipt is in {}", .0.display())]
    HasReceipt(PathBuf),
    #[error("this credential has already voted, in record {} of the log", .position + 1)]
    HasVoted { position: u64 },
    #[error("you have sealed another ballot, which the board may have")]
    HasSealed,

    #[error(transparent)]
    Request(bulletin_board::UsageError),
    #[error("{}", super::explained(.0))]
    Rejected(bulletin_board::Refusal),
    #[error("{url}: this board holds no election")]
    NoElection { url: String },
    #[error("{url}: this board holds another election")]
    OtherElection { url: String },
    #[error("{url}: this board's key is not the one in the description")]
    OtherBoard { url: String },
    #[error("the board holds another administrator's election")]
    OtherAdministrator,
    #[error("{}: an export takes no posts", .0.display())]
    PostToExport(PathBuf),
    #[error("{}: this is a board's own directory; give its URL, or an export of it", .0.display())]
    BoardDirectory(PathBuf),
    #[error("{}: it is not empty, and holds no board.key", .0.display())]
    NotABoard(PathBuf),

    #[error("{}: this is not an official's state directory", .0.display())]
    NoKeyring(PathBuf),
    #[error("{}: it is encrypted, so its passphrase is needed", .0.display())]
    NoPassphrase(PathBuf),
    #[error("{}: it is missing, and without it the keys could be used on a second input", .0.display())]
    NoLedger(PathBuf),
    #[error("{}: it holds the keys of another role, which are never overwritten", .0.display())]
    OtherRole(PathBuf),
    #[error("{}: its keys were made without a passphrase; make new ones in another directory", .0.display())]
    NotEncrypted(PathBuf),
    #[error("{}: an extra file damages an export, so choose a place outside it", .0.display())]
    InsideExport(PathBuf),
    #[error("{}: a backup would be lost with the state directory, so choose a place outside it", .0.display())]
    BackupInState(PathBuf),
    #[error("a new election needs terms of version 2")]
    OldTerms,
    #[error("the vote has started, so its manifest can no longer be replaced")]
    Started,
    #[error("{}: it is not the administrator's", .0.display())]
    NotTheAdministrator(PathBuf),
    #[error("{}: it has joined no election", .0.display())]
    NotJoined(PathBuf),
    #[error("{}: it belongs to another credential; give each its own directory", .0.display())]
    OtherCredential(PathBuf),
}
