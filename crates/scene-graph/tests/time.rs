//! Tests of the clock, motions and keyframes.

use std::f64::consts::PI;
use std::sync::{Arc, Mutex};

use geo_math::glam::{DQuat, DVec3};
use geo_math::{Ellipsoid, Location, SeaLevel, Vector};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scene_graph::{
    Anchor, Animation, Channel, Interpolation, Motion, Node, Playback, RealClock, Scene,
    SceneError, Track,
};

const SEA: SeaLevel = SeaLevel(Ellipsoid::WGS84);

fn quarter_seconds(max_count: u32) -> impl Strategy<Value = f64> {
    (0..max_count).prop_map(|count| f64::from(count) / 4.0)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn timeouts_run_in_order_at_specified_times(
        requests in prop::collection::vec((any::<bool>(), quarter_seconds(40)), 0..30),
        steps in prop::collection::vec(quarter_seconds(12), 1..20),
    ) {
        let (mut scene, log) = (Scene::default(), Arc::new(Mutex::new(Vec::new())));
        let body = scene.add(None, Node::default().with_motion(Motion::linear(Vector(DVec3::X)))).unwrap();
        for (serial, &(is_exact, time)) in requests.iter().enumerate() {
            let log = log.clone();
            let action = move |scene: &mut Scene| {
                assert_eq!(scene.transform(body).unwrap().translation.x, scene.time());
                log.lock().unwrap().push((scene.time(), time + 0.25, serial));
            };
            if is_exact { scene.exact_timeout(time + 0.25, action) } else { scene.preferred_timeout(time + 0.25, action) }.unwrap();
        }
        let mut step_times = Vec::new();
        for step in steps {
            scene.step(step, &SEA).unwrap();
            step_times.push(scene.time());
        }
        let mut expected = Vec::from_iter(requests.iter().enumerate().filter_map(|(serial, &(is_exact, time))| {
            let reached = *step_times.iter().find(|&&step_time| step_time >= time + 0.25)?;
            Some((if is_exact { time + 0.25 } else { reached }, time + 0.25, serial))
        }));
        expected.sort_by(|a, b| a.partial_cmp(b).unwrap());
        prop_assert_eq!(&*log.lock().unwrap(), &expected);

        step_times.extend(expected.iter().map(|run| run.0));
        step_times.sort_by(f64::total_cmp);
        step_times.dedup();
        prop_assert_eq!([scene.work().time_steps, scene.work().updates], [step_times.len() as u64; 2]);
    }

    #[test]
    fn motion_is_independent_of_step_size(steps in prop::collection::vec(0.0..1.0, 0..20)) {
        let run = |steps: &[f64]| {
            let mut scene = Scene::default();
            let motion = Motion::Inertial { linear: Vector::new(1.0, 2.0, 3.0), angular: Vector::new(0.3, 0.0, 1.0) };
            let body = scene.add(None, Node::default().with_motion(motion)).unwrap();
            let change_motion = move |scene: &mut Scene| scene.set_motion(body, Some(Motion::linear(Vector(DVec3::Y)))).unwrap();
            scene.exact_timeout(PI, change_motion).unwrap();
            steps.iter().for_each(|&step| scene.step(step, &SEA).unwrap());
            scene.advance_to(20.0, &SEA).unwrap();
            scene.world_transform(body).unwrap()
        };
        prop_assert_eq!(run(&steps), run(&[]));
        prop_assert!(run(&steps).translation.abs_diff_eq(DVec3::new(PI, 20.0 + PI, 3.0 * PI), 1e-12));
    }
}

#[test]
fn timeouts_can_be_cancelled_and_rescheduling_terminates() {
    fn reschedule(scene: &mut Scene) {
        scene.add(None, Node::default()).unwrap();
        scene.preferred_timeout(scene.time(), reschedule).unwrap();
        std::assert_matches!(
            scene.exact_timeout(scene.time(), reschedule),
            Err(SceneError::Past { .. })
        );
    }
    let mut scene = Scene::default();
    let cancelled =
        scene.preferred_timeout(0.7, |_| panic!("a cancelled timeout must not run")).unwrap();
    scene.preferred_timeout(0.6, move |scene| assert!(scene.cancel(cancelled))).unwrap();
    scene.preferred_timeout(0.5, reschedule).unwrap();
    (0..3).for_each(|_| scene.step(1.0, &SEA).unwrap());
    assert_eq!((scene.cancel(cancelled), scene.ids().len()), (false, 3));
    assert_eq!(scene.advance_to(1.0, &SEA), Err(SceneError::Past { time: 1.0, now: 3.0 }));
}

#[test]
fn idle_timeouts_run_only_in_run_idle() {
    let mut scene = Scene::default();
    scene.idle_timeout(|scene| _ = scene.idle_timeout(|_| ()));
    scene.step(1.0, &SEA).unwrap();
    assert_eq!([false, true, true, true].map(|has_time| scene.run_idle(|| has_time)), [0, 1, 1, 0]);
}

#[test]
fn real_clock_applies_rate() {
    let (mut scene, mut clock) = (Scene::default(), RealClock::default());
    for (rate, has_run) in [(0.0, false), (1000.0, true)] {
        clock.rate = rate;
        std::thread::sleep(std::time::Duration::from_millis(2));
        clock.tick(&mut scene, &SEA).unwrap();
        assert_eq!(scene.time() >= 2.0, has_run);
    }
}

#[test]
fn cruise_follows_great_circle() {
    let mut scene = Scene::default();
    let anchor = Anchor::on_ground(Location::default()).with_heading(45.0);
    let motion = Motion::Cruise { speed: 6_378_137.0 * PI / 2.0, climb: 0.0 };
    let aircraft =
        scene.add(None, Node::default().with_anchor(anchor).with_motion(motion)).unwrap();
    let predicted = scene.world_transform_at(aircraft, 1.0, &SEA).unwrap();
    scene.step(1.0, &SEA).unwrap();
    let anchor = scene.get(aircraft).unwrap().anchor.unwrap();
    assert!(anchor.location.degrees().abs_diff_eq([90.0, 45.0].into(), 1e-9));
    assert!((anchor.heading.degrees() - 90.0).abs() < 1e-9);
    assert_eq!(scene.world_transform(aircraft).unwrap(), predicted);
}

#[test]
fn keyframes_interpolate_loop_and_clamp() {
    let x_at = |interpolation, values: &[f64], playback, time| {
        let mut scene = Scene::default();
        let node = scene.add(None, Node::default()).unwrap();
        let values = values.iter().flat_map(|&x| [x, 0.0, 0.0]).collect();
        let track = Track {
            node,
            channel: Channel::Translation,
            interpolation,
            times: [0.0, 2.0].into(),
            values,
        };
        scene.add_animation(Animation {
            playback: Some(playback),
            ..Animation::looping(vec![track])
        })?;
        scene.advance_to(time, &SEA)?;
        Ok::<_, SceneError>((
            (scene.world_transform(node)?.translation.x * 1e9).round() / 1e9,
            scene.is_moving(),
        ))
    };
    let (looping, once) = (Playback::looping(0.0), Playback::once(1.0));
    assert_eq!(x_at(Interpolation::Linear, &[4.0, 8.0], looping, 4.5), Ok((5.0, true)));
    assert_eq!(x_at(Interpolation::Linear, &[4.0, 8.0], once, 4.5), Ok((8.0, false)));
    assert_eq!(x_at(Interpolation::Linear, &[4.0, 8.0], once, 0.5), Ok((0.0, true)));
    assert_eq!(x_at(Interpolation::Step, &[4.0, 8.0], looping, 1.9), Ok((4.0, true)));
    assert_eq!(x_at(Interpolation::EaseInOut, &[4.0, 8.0], looping, 2.0 / 3.0), Ok((5.0, true)));
    assert_eq!(x_at(Interpolation::Linear, &[4.0, 8.0], looping, 0.0), Ok((4.0, true)));
    assert_eq!(x_at(Interpolation::Linear, &[4.0, 8.0], looping, 4.0), Ok((8.0, true)));
    let paused = Playback { speed: 0.0, ..looping };
    assert_eq!(x_at(Interpolation::Linear, &[4.0, 8.0], paused, 1.0), Ok((4.0, false)));
    // The values and tangents of t^3.
    assert_eq!(
        x_at(Interpolation::Cubic, &[0.0, 0.0, 0.0, 12.0, 8.0, 12.0], looping, 1.5),
        Ok((3.375, true))
    );
    assert_eq!(x_at(Interpolation::Linear, &[4.0], looping, 0.0), Err(SceneError::InvalidTrack(0)));
}

#[test]
fn model_instances_animate_independently() {
    let mut model = Scene::default();
    let node = model.add(None, Node::named("door")).unwrap();
    let values =
        [0.0, 2.0].into_iter().flat_map(|angle| DQuat::from_rotation_z(angle).to_array()).collect();
    let track = Track {
        node,
        channel: Channel::Rotation,
        interpolation: Interpolation::Linear,
        times: [0.0, 2.0].into(),
        values,
    };
    model.add_animation(Animation::looping(vec![track])).unwrap();
    let mut scene = Scene::default();
    let copies = [1.0, 1.5].map(|end_time| {
        let copy = scene.graft(None, Default::default(), &model).unwrap();
        scene.advance_to(end_time, &SEA).unwrap();
        copy
    });
    for (copy, angle) in copies.into_iter().zip([1.5f64, 0.5]) {
        let door = scene.world_transform(scene.find_under(copy, "door").unwrap()).unwrap();
        assert!((door.matrix3.x_axis.y - angle.sin()).abs() < 1e-6);
    }
}
