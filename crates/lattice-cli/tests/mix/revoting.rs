//! A vote succeeds only if its choice is the one that counts, from whichever directory.

use super::election::*;
use super::proxies::Relay;

const ROOMY: &str = "revoting = \"last\"\nballots-per-voter = 9";

fn from(directory: &str, rest: &str) -> String {
    format!("vote $BOARD ada.txt {rest} --state {directory}")
}

#[test]
fn a_new_directory_replaces_a_ballot_only_on_request_and_says_so() {
    let test = TestElection::voting(ROOMY);
    test.run(&from("early", "cedar --again --out early.bundle"), 0);
    test.run(&from("unseen", "cedar --out unseen.bundle"), 0);
    test.vote("ada", "alder");
    test.refuses(&from("phone", "birch"), 2, "already voted, in record 7 of the log; add --again");
    test.refuses("post $BOARD unseen.bundle", 1, "vote with --again");
    test.run("fetch $BOARD export", 0);
    test.refuses("vote export ada.txt birch --state far --out far.bundle", 2, "add --again");
    test.refuses("post $BOARD early.bundle", 1, "does not follow its voter's last");
    assert_eq!(test.json("status $BOARD", 4)["ballots"], 1);

    assert!(test.prints(&from("phone", "cedar --again"), 0).contains("It replaces an earlier"));
    test.all(&[
        "fetch $BOARD export",
        "vote export ada.txt birch --state far --again --out far.bundle",
    ]);
    assert!(test.prints("post $BOARD far.bundle", 0).contains("It replaces an earlier"));
    test.run("fetch $BOARD export", 0);
    test.refuses(
        "vote export ada.txt --resend --state phone --out old.bundle",
        1,
        "that one counts",
    );
    test.all(&COUNT);
    assert_eq!(test.tally(), ["1 2 0"]);
}

#[test]
fn without_revoting_the_board_sees_no_second_ballot_and_no_needless_question() {
    let test = TestElection::voting("");
    test.run(&from("stick", "birch --out second.bundle"), 0);
    test.vote("ada", "alder");
    let gateway = Relay::refusing(&test, "POST", 500, usize::MAX);
    let relayed = |line: &str| line.replace("$BOARD", &gateway.url);
    test.run(&relayed("vote $BOARD ada.txt birch --dry-run"), 0);
    assert!(!gateway.heard().iter().any(|request| request.contains("latest")));

    test.refuses(&relayed(&from("phone", "birch --again")), 1, "credential has already voted");
    test.refuses(&relayed("post $BOARD second.bundle"), 1, "credential has already voted");
    assert!(!test.exists("phone/ballot-1.bundle"));
    test.refuses(&relayed(&vote("bo", "alder")), 3, "is saved");
}

#[test]
fn no_ballot_counts_after_an_abort() {
    let test = TestElection::voting("");
    test.vote("ada", "alder");
    test.run("abort $BOARD --state admin --reason flood", 0);
    test.refuses(&from("ada", "--resend"), 1, "says where the vote stands");
}
