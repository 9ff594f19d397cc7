//! The download cache and derived files.

use std::sync::{Arc, Mutex};
use std::{assert_matches, fs};

use proptest::prelude::*;
use resource_io::{
    CacheFile, CacheLocation, Cancel, Client, ClientOptions, ResourceError, decode_or_refetch,
};

use crate::server::*;

#[test]
fn only_responses_that_decode_stay_cached() {
    let body = Arc::new(Mutex::new("garbage"));
    let served_body = Arc::clone(&body);
    let server = MockServer::new(move |_, stream| {
        send(stream, 200, "Cache-Control: max-age=600\r\n", &served_body.lock().unwrap());
    });
    let directory = tempfile::tempdir().unwrap();
    let client = Client::new(ClientOptions {
        cache_directory: Some(directory.path().into()),
        ..create_options()
    });
    let list_entries =
        || Vec::from_iter(fs::read_dir(directory.path().join("downloads")).unwrap().flatten());
    let read_number = || {
        let parse = || read_text(&client, &server.url).unwrap().parse::<u32>();
        (decode_or_refetch(&Cancel::default(), parse).ok(), server.take_requests().len())
    };
    assert_eq!(read_number(), (None, 1));
    assert!(list_entries().is_empty());

    // A read outside any scope caches the garbage.
    read_text(&client, &server.url).unwrap();
    server.take_requests();
    *body.lock().unwrap() = "42";
    assert_eq!([read_number(), read_number()], [(Some(42), 1), (Some(42), 0)]);

    // Corruption that still decodes is caught by the checksum.
    let path = list_entries()[0].path();
    let mut bytes = fs::read(&path).unwrap();
    let last_digit_index = bytes.len() - 5;
    bytes[last_digit_index] = b'3';
    fs::write(path, bytes).unwrap();
    assert_eq!(read_number(), (Some(42), 1));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(32))]

    #[test]
    fn any_flipped_bit_in_a_cache_file_is_detected(
        length in prop_oneof![1..70_000usize, Just(1 << 14)],
        position in prop_oneof![0.0..1.0f64, Just(0.999_999)],
        bit in 0..8u8,
    ) {
        let directory = tempfile::tempdir().unwrap();
        let location = CacheLocation { directory: directory.path().into(), budget: 1 << 20, key: 7 };
        let expected = Vec::from_iter((0..length).map(|index| (index % 251) as u8));
        let read = || {
            let file = CacheFile::open_or_create(Some(&location), length as u64, |writer| writer.write_all_at(&expected, 0))?;
            let mut bytes = vec![0; length];
            file.read_exact_at(&mut bytes, 0).map(|()| bytes == expected)
        };
        prop_assert!(read().unwrap());
        let path = fs::read_dir(&directory).unwrap().next().unwrap().unwrap().path();
        let mut bytes = fs::read(&path).unwrap();
        let index = (position * bytes.len() as f64) as usize;
        bytes[index] ^= 1u8 << bit;
        fs::write(&path, bytes).unwrap();
        assert_matches!(read(), Err(ResourceError::CacheCorrupt));
        prop_assert!(read().unwrap());
    }
}
