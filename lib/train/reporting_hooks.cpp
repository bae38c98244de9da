// The hooks that show how the training goes.
#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "lib/core/fail.hpp"
#include "lib/optim/checks.hpp"
#include "lib/summary/event_file.hpp"
#include "lib/train/ending.hpp"
#include "lib/train/terminal.hpp"
#include "reel/autograd/tape.hpp"
#include "reel/ops/arithmetic.hpp"
#include "reel/train/hooks.hpp"
#include "reel/train/trainer.hpp"

namespace reel::detail {

void RecentLoss::add(const Tensor& loss) {
  const PauseTapes pause;
  total_ = count_ == 0 ? loss.to(float64) : total_ + loss;
  ++count_;
}

std::optional<double> RecentLoss::take() {
  if (count_ == 0) return std::nullopt;
  return total_.item<double>() / static_cast<double>(std::exchange(count_, 0));
}

}  // namespace reel::detail

namespace reel::hooks {
namespace {

std::string figure_text(const std::string& name, double value) {
  return fmt::format("{} {:#.4g}", name, value);
}

}  // namespace

Progress::Progress(ProgressHookOptions options) : options_(options) {
  if (options.steps_per_epoch)
    detail::require_count("Progress", "steps_per_epoch", options.steps_per_epoch->value);
}

void Progress::on_start(Trainer& trainer) {
  loss_ = {};
  open_bar(trainer, trainer.step());
}

void Progress::after_step(Trainer& trainer, const Tensor& loss) {
  loss_.add(loss);
  const std::int64_t done = trainer.step() - origin_;
  if (bar_->would_draw(done)) bar_->update(done, figure_text("loss", *loss_.take()));
  if (trainer.step() == end_ && end_ != trainer.last_step()) open_bar(trainer, trainer.step());
}

void Progress::on_end(Trainer& /*trainer*/, const TrainResult& /*result*/) { bar_.reset(); }
void Progress::on_error(Trainer& /*trainer*/) noexcept { bar_.reset(); }

void Progress::open_bar(const Trainer& trainer, std::int64_t step) {
  std::string label = "step";
  origin_ = 0;
  end_ = trainer.last_step();
  if (options_.steps_per_epoch) {
    const std::int64_t length = options_.steps_per_epoch->value;
    origin_ = step / length * length;
    label = fmt::format("epoch {}", step / length + 1);
    if (end_) label += fmt::format("/{}", (*end_ - 1) / length + 1);
    end_ = origin_ + std::min(length, end_ ? *end_ - origin_ : length);
  }
  bar_ = std::make_unique<ProgressBar>(
      label, end_ ? std::optional(*end_ - origin_) : std::nullopt,
      ProgressOptions{.start = step - origin_, .out = options_.out, .in_place = options_.in_place});
}

Log::Log(HookInterval every, LogOptions options)
    : PeriodicHook(every, "Log"), out_(options.out != nullptr ? options.out : &std::cout) {}

void Log::on_start(Trainer& trainer) {
  PeriodicHook::on_start(trainer);
  loss_ = {};
  if (trainer.step() > 0) print(fmt::format("resuming after step {}", trainer.step()));
}

void Log::after_step(Trainer& trainer, const Tensor& loss) {
  loss_.add(loss);
  PeriodicHook::after_step(trainer, loss);
}

void Log::on_report(Trainer& trainer, const TrainReport& report) {
  std::string line = fmt::format("step {}", trainer.step());
  for (const auto& [name, value] : report) line += "  " + figure_text(name, value);
  print(line);
}

void Log::on_end(Trainer& trainer, const TrainResult& result) {
  when_due(trainer);
  print(detail::ending_text(result));
}

void Log::when_due(Trainer& trainer) {
  if (const std::optional<double> mean = loss_.take()) on_report(trainer, {{"train/loss", *mean}});
}

void Log::print(const std::string& line) const {
  // The line takes the place of a progress bar, which is then drawn again below it.
  if (detail::is_terminal(*out_)) *out_ << '\r' << detail::clear_rest_of_line;
  *out_ << line << '\n' << std::flush;
}

Summaries::Summaries(HookInterval every, SummariesOptions options)
    : PeriodicHook(every, "Summaries"), options_(std::move(options)) {}

void Summaries::on_start(Trainer& trainer) {
  PeriodicHook::on_start(trainer);
  loss_ = {};
  with_writer(trainer, [&](summary::Writer& writer) { writer.discard_from(trainer.step() + 1); });
}

void Summaries::after_step(Trainer& trainer, const Tensor& loss) {
  loss_.add(loss);
  PeriodicHook::after_step(trainer, loss);
}

void Summaries::on_report(Trainer& trainer, const TrainReport& report) {
  with_writer(trainer, [&](summary::Writer& writer) {
    for (const auto& [name, value] : report) writer.scalar(name, value, trainer.step());
  });
}

void Summaries::on_end(Trainer& trainer, const TrainResult& /*result*/) { when_due(trainer); }

void Summaries::when_due(Trainer& trainer) {
  const std::optional<double> mean = loss_.take();
  if (!mean) return;
  with_writer(trainer, [&](summary::Writer& writer) {
    writer.scalar("train/loss", *mean, trainer.step());
    if (options_.write) options_.write(writer, trainer.step());
  });
}

void Summaries::with_writer(const Trainer& trainer, const std::function<void(summary::Writer&)>& write) {
  if (!writer_) {
    const auto& directory = options_.directory ? options_.directory : trainer.options().directory;
    if (!directory) detail::fail<ValueError>("Summaries", "neither it nor the trainer has a directory");
    writer_.emplace(*directory);
  }
  try {
    write(*writer_);
  } catch (const detail::EventFileError& error) {
    if (!std::exchange(has_warned_, true))
      warn(fmt::format("{}; some summaries will be missing", error.what()));
  }
}

}  // namespace reel::hooks
