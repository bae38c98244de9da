// The content of a tape: flat arrays, whose memory the allocator hands from one tape to the next.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "autograd/slot_map.hpp"
#include "lib/core/op.hpp"
#include "reel/variable.hpp"

namespace reel::detail {

/// A tensor or variable that the tape follows. It has a gradient during a sweep.
struct Slot {
  std::size_t first_length;
  std::uint8_t ndim;
  DType dtype;
  Device device;
};

/// An input or result of a record.
struct Edge {
  SlotIndex slot = no_slot;
  /// Defined only if the derivative needs it.
  Tensor saved;
};

struct Record {
  const Op* op;
  std::size_t first_edge, first_attribute;
  std::uint32_t input_count, output_count, attribute_bytes;
};

struct WatchedVariable {
  Variable variable;
  SlotIndex slot;
  int updates = 0;
};

struct Records {
  Records();

  SlotIndex add_slot(std::uint64_t id, const Shape& shape, DType dtype, Device device) {
    const auto slot = std::ssize(slots);
    slots.push_back({lengths.size(), static_cast<std::uint8_t>(shape.size()), dtype, device});
    for (const std::int64_t length : shape) lengths.push_back(length);
    slot_of.insert(id, slot);
    return slot;
  }
  SlotIndex add_slot(const TensorImpl& x) { return add_slot(x.id, x.shape, x.dtype, x.device); }

  /// Its edges, the inputs and then the outputs, are the last ones added.
  void add_record(const Op& op, std::size_t input_count, std::size_t output_count, Attributes settings) {
    const std::size_t first_attribute = attribute_words.size();
    if (!settings.bytes().empty()) add_attributes(settings);
    list.push_back({&op, edges.size() - input_count - output_count, first_attribute,
                    static_cast<std::uint32_t>(input_count), static_cast<std::uint32_t>(output_count),
                    static_cast<std::uint32_t>(settings.bytes().size())});
  }
  void add_attributes(Attributes settings);

  std::span<const Edge> inputs(const Record& record) const {
    return {edges.data() + record.first_edge, record.input_count};
  }
  std::span<const Edge> outputs(const Record& record) const {
    return {edges.data() + record.first_edge + record.input_count, record.output_count};
  }
  Attributes attributes(const Record& record) const {
    return Attributes({reinterpret_cast<const std::byte*>(attribute_words.data() + record.first_attribute),
                       record.attribute_bytes});
  }
  std::span<const std::int64_t> lengths_of(SlotIndex slot) const {
    return {lengths.data() + slots[slot].first_length, slots[slot].ndim};
  }
  Shape shape(SlotIndex slot) const;
  bool has_shape(SlotIndex slot, const Shape& shape) const {
    const std::span<const std::int64_t> own = lengths_of(slot);
    // With a predicate, as the plain form calls memcmp for a length or two.
    return std::equal(own.begin(), own.end(), shape.begin(), shape.end(),
                      [](auto a, auto b) { return a == b; });
  }

  /// The memory that the records and their saved tensors take, counting shared storage once.
  std::size_t held_bytes() const;

  /// Whether any record might have no derivative.
  bool may_refuse = false;
  SlotMap slot_of;
  PooledVector<Slot> slots;
  PooledVector<std::int64_t> lengths;
  PooledVector<Record> list;
  PooledVector<Edge> edges;
  PooledVector<std::int64_t> attribute_words;
  /// In the order of first reading, and so of their slots.
  PooledVector<WatchedVariable> variables;
};

}  // namespace reel::detail
