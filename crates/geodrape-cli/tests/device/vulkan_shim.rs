//! A `libvulkan.so.1` that forwards to the system's loader, but reports small limits and loses its device
//! on request. The tests compile this file alone, as a `cdylib`.
//!
//! `SHIM_LOADER` is the path of the system's loader. While the file `lose-device` exists in the working
//! directory, submissions fail with `VK_ERROR_DEVICE_LOST`; while `refuse-device` does, so does device
//! creation.
#![expect(unsafe_code, reason = "it implements a C interface")]

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::sync::Mutex;

/// A Vulkan handle or a pointer to a Vulkan structure.
type Pointer = *mut c_void;

const ERROR_DEVICE_LOST: i32 = -4;
const RTLD_NOW: i32 = 2;
/// The byte offset of `limits.maxImageDimension2D` in `VkPhysicalDeviceProperties`.
const MAX_IMAGE_DIMENSION_OFFSET: usize = 300;
/// The smallest value that Vulkan allows, and half of WebGPU's default.
const MAX_IMAGE_DIMENSION: u32 = 4096;

/// The address of each function in the system's loader.
static ORIGINALS: Mutex<BTreeMap<CString, usize>> = Mutex::new(BTreeMap::new());

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: i32) -> Pointer;
    fn dlsym(library: Pointer, name: *const c_char) -> Pointer;
}

/// Returns the original of the function `name`, whose type must be `F`.
unsafe fn get_original<F>(name: &CStr) -> F {
    // SAFETY: the caller names the type of the function at this address.
    unsafe { std::mem::transmute_copy(&ORIGINALS.lock().unwrap()[name]) }
}

/// Returns the replacement for the function `name` at `original`, or `original` if it has none.
fn intercept(name: &CStr, original: Pointer) -> Pointer {
    let replacement = match name.to_bytes() {
        _ if original.is_null() => return original,
        b"vkGetDeviceProcAddr" => get_device_function as Pointer,
        b"vkGetPhysicalDeviceProperties" => get_properties as Pointer,
        b"vkCreateDevice" => create_device as Pointer,
        b"vkQueueSubmit" => submit as Pointer,
        _ => original,
    };
    ORIGINALS.lock().unwrap().insert(name.into(), original.expose_provenance());
    replacement
}

type GetFunction = unsafe extern "C" fn(Pointer, *const c_char) -> Pointer;

#[unsafe(export_name = "vkGetInstanceProcAddr")]
unsafe extern "C" fn get_instance_function(instance: Pointer, name: *const c_char) -> Pointer {
    let path = CString::new(std::env::var("SHIM_LOADER").unwrap()).unwrap();
    // SAFETY: the loader exports this function with this signature, and `name` is a C string.
    unsafe {
        let address = dlsym(dlopen(path.as_ptr(), RTLD_NOW), c"vkGetInstanceProcAddr".as_ptr());
        let get_function = std::mem::transmute::<Pointer, GetFunction>(address);
        intercept(CStr::from_ptr(name), get_function(instance, name))
    }
}

unsafe extern "C" fn get_device_function(device: Pointer, name: *const c_char) -> Pointer {
    // SAFETY: the signature is that of the Vulkan specification, and `name` is a C string.
    unsafe {
        let original = get_original::<GetFunction>(c"vkGetDeviceProcAddr")(device, name);
        intercept(CStr::from_ptr(name), original)
    }
}

unsafe extern "C" fn get_properties(adapter: Pointer, properties: Pointer) {
    type GetProperties = unsafe extern "C" fn(Pointer, Pointer);
    // SAFETY: the signature and the offset are those of the Vulkan specification.
    unsafe {
        get_original::<GetProperties>(c"vkGetPhysicalDeviceProperties")(adapter, properties);
        properties.byte_add(MAX_IMAGE_DIMENSION_OFFSET).cast::<u32>().write(MAX_IMAGE_DIMENSION);
    }
}

unsafe extern "C" fn create_device(
    adapter: Pointer,
    descriptor: Pointer,
    allocator: Pointer,
    device: Pointer,
) -> i32 {
    type CreateDevice = unsafe extern "C" fn(Pointer, Pointer, Pointer, Pointer) -> i32;
    if Path::new("refuse-device").exists() {
        return ERROR_DEVICE_LOST;
    }
    // SAFETY: the signature is that of the Vulkan specification.
    unsafe {
        get_original::<CreateDevice>(c"vkCreateDevice")(adapter, descriptor, allocator, device)
    }
}

unsafe extern "C" fn submit(queue: Pointer, count: u32, batches: Pointer, fence: u64) -> i32 {
    type Submit = unsafe extern "C" fn(Pointer, u32, Pointer, u64) -> i32;
    type WaitIdle = unsafe extern "C" fn(Pointer) -> i32;
    // SAFETY: the signatures are those of the Vulkan specification.
    unsafe {
        let result = get_original::<Submit>(c"vkQueueSubmit")(queue, count, batches, fence);
        if !Path::new("lose-device").exists() {
            return result;
        }
        // A lost device blocks no wait and uses no resource, so all work must be complete.
        get_original::<WaitIdle>(c"vkQueueWaitIdle")(queue);
    }
    ERROR_DEVICE_LOST
}
