from types import SimpleNamespace


def test_xet_downloads_report_their_progress():
    # huggingface.co sends large files by Xet, which a test hub cannot speak, so its reporter is driven here.
    from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter

    from opc_site.llm.embedded.hub import reporter

    size, lines = 2_500_000_000, []
    bar = reporter("m.gguf", lambda state: lines.append(state.progress))
    with XetDownloadProgressReporter(
        reconstruction_desc="", transfer_desc="", total=size, log_level=0, name="", tqdm_class=bar
    ) as xet:
        for done in (1_050_000_000, 1_050_000_001, size):
            xet.update_progress(
                SimpleNamespace(
                    total_bytes=size,
                    total_bytes_completed=done,
                    total_transfer_bytes_completed=done // 2,
                    total_bytes_completion_rate=1,
                    total_transfer_bytes_completion_rate=1,
                )
            )
    assert lines == [f"Downloading m.gguf: {percent}% of 2.5 GB" for percent in (0, 42, 100)]
