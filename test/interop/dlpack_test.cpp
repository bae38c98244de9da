#include <reel/dlpack.hpp>

#include "test/support/testing.hpp"

namespace {

/// Another library's 2 by 2 tensor, which starts at its second value.
struct Producer {
  Producer() {
    managed.dl_tensor = {values.data(), {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape.data(), nullptr, 4};
    managed.manager_ctx = &deletions;
    managed.deleter = [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); };
  }

  std::array<std::int32_t, 5> values{0, 1, 2, 3, 4};
  std::array<std::int64_t, 2> shape{2, 2};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device is set above
  DLManagedTensor managed{};
  int deletions = 0;
};

template <class E>
void check_refusal(void (*spoil)(DLTensor&), std::string_view fragment) {
  Producer producer;
  spoil(producer.managed.dl_tensor);
  CHECK_ERROR(E, borrow_dlpack(&producer.managed), "borrow_dlpack", fragment);
  CHECK(producer.deletions == 1);
}

}  // namespace

TEST_CASE("every dtype has DLPack's code, and comes back without a copy", "[interop]") {
  constexpr std::array codes{6, 1, 0, 0, 0, 0, 2, 4, 2, 2, 5, 5};
  constexpr std::array bits{8, 8, 8, 16, 32, 64, 16, 16, 32, 64, 64, 128};
  for (std::size_t i = 0; i < all_dtypes.size(); ++i) {
    const Tensor x = reshape(arange(6), {2, 3}).to(all_dtypes[i]);
    DLManagedTensor* exported = to_dlpack(x);
    CHECK(exported->dl_tensor.dtype.code == codes[i]);
    CHECK(exported->dl_tensor.dtype.bits == bits[i]);
    const Tensor back = borrow_dlpack(exported);
    CHECK(back.bytes() == x.bytes());
    CHECK(same(back, x));
    for (const Tensor& view : {transpose(x)(Slice({}, {}, -1)), x(0, 1), x(Slice(0, 0))})
      CHECK(same(from_dlpack(to_dlpack(view)), view));
  }
}

TEST_CASE("exported memory is not reused while the consumer holds it", "[interop]") {
  Tensor x = ones({1000});
  DLManagedTensor* exported = to_dlpack(x);
  x += 1;
  x = Tensor();
  dirty_allocator();
  CHECK(same(copy_from_pointer(exported->dl_tensor.data, float32, {1000}), ones({1000})));
  exported->deleter(exported);
}

TEST_CASE("a DLPack tensor is read with its offset and strides, and deleted once", "[interop]") {
  Producer producer;
  Tensor borrowed = borrow_dlpack(&producer.managed);
  CHECK(same(borrowed, tensor({{1, 2}, {3, 4}}, int32)));
  CHECK(producer.deletions == 0);
  borrowed = Tensor();
  CHECK(producer.deletions == 1);

  std::array<std::int64_t, 2> strides{-1, 2};
  producer.managed.dl_tensor.strides = strides.data();
  const Tensor copied = from_dlpack(&producer.managed);
  CHECK(producer.deletions == 2);
  producer.managed.deleter = nullptr;
  CHECK(same(borrow_dlpack(&producer.managed), copied));
  producer.values.fill(0);
  CHECK(same(copied, {{1, 3}, {0, 2}}));
}

TEST_CASE("a DLPack tensor that is refused is still deleted", "[interop]") {
  check_refusal<DTypeError>([](DLTensor& t) { t.dtype.lanes = 4; }, "4 lanes");
  check_refusal<DTypeError>([](DLTensor& t) { t.dtype.code = kDLUInt; }, "32 bits");
  check_refusal<DeviceError>([](DLTensor& t) { t.device.device_type = kDLCUDA; }, "type 2");
  check_refusal<ShapeError>([](DLTensor& t) { t.ndim = -1; }, "-1 axes");
  check_refusal<ShapeError>([](DLTensor& t) { t.shape[0] = -2; }, "negative");
  check_refusal<ValueError>([](DLTensor& t) { t.shape = nullptr; }, "null");
  check_refusal<ValueError>([](DLTensor& t) { t.data = nullptr; }, "null");
  check_refusal<ValueError>([](DLTensor& t) { t.byte_offset = 1; }, "aligned");
  CHECK_ERROR(ValueError, from_dlpack(static_cast<DLManagedTensor*>(nullptr)), "from_dlpack", "null");
  CHECK_ERROR(ValueError, to_dlpack(Tensor()), "to_dlpack", "undefined");
}

#ifdef DLPACK_MAJOR_VERSION
TEST_CASE("a versioned DLPack tensor is read-only, and its version is checked", "[interop]") {
  const Tensor x = arange(3);
  DLManagedTensorVersioned* exported = to_dlpack_versioned(x);
  CHECK(exported->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  CHECK(borrow_dlpack(exported).bytes() == x.bytes());
  exported = to_dlpack_versioned(x);
  exported->version.major = 99;
  CHECK_ERROR(ValueError, from_dlpack(exported), "from_dlpack", "99");
}
#endif
